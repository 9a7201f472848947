import { isRecord } from '../../../src/kernel/collections.ts';
import { inWords } from '../format.ts';
import { Prose } from './prose.tsx';

function isBlank(value: unknown): boolean {
  if (typeof value === 'object' && value !== null) return Object.values(value).every(isBlank);
  return value === null || value === undefined || value === '';
}

/** Data of any shape, as labels, lists and prose. What is empty is left out. */
export function Outline({ value }: { value: unknown }) {
  if (Array.isArray(value)) {
    return (
      <ul className="outline">
        {value.map((item, index) => (
          <li key={index}>
            <Outline value={item} />
          </li>
        ))}
      </ul>
    );
  }
  if (isRecord(value)) {
    const entries = Object.entries(value).filter(([, part]) => !isBlank(part));
    return (
      <dl className="outline">
        {entries.map(([name, part]) => (
          <div key={name} data-nested={typeof part === 'object' || undefined}>
            <dt>{/^[a-z_]+$/.test(name) ? inWords(name) : name}</dt>
            <dd>
              <Outline value={part} />
            </dd>
          </div>
        ))}
      </dl>
    );
  }
  if (typeof value === 'boolean') return value ? 'Yes' : 'No';
  // Only a text of several lines is taken for Markdown, which would eat the marks in `__init__.py`.
  const text = String(value);
  return text.includes('\n') ? <Prose>{text}</Prose> : text;
}
