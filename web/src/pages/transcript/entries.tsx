import { memo } from 'react';
import { Icon, type IconName } from '../../components/icon.tsx';
import { countOf } from '../../format.ts';
import type { Entry } from './feed.ts';

const SHORT = { lines: 6, characters: 600 };

const ICONS: Partial<Record<Entry['kind'], IconName>> = {
  tool: 'bolt',
  edit: 'file',
  check: 'shield',
};

/** Everything here is shown as text: an agent's Markdown and HTML take no effect. */
export const TranscriptEntry = memo(({ entry }: { entry: Entry }) => {
  const { kind, title, failed } = entry;
  const icon = ICONS[kind];
  const passedTone = kind === 'check' ? 'green' : 'neutral';
  return (
    <div className="entry" data-kind={kind} data-tone={failed ? 'red' : passedTone}>
      {title && (
        <div className="entry-title">
          {icon && <Icon name={icon} />}
          <span>{title}</span>
        </div>
      )}
      <Body entry={entry} />
    </div>
  );
});

function Body({ entry: { kind, failed, text: given } }: { entry: Entry }) {
  const text = given.replace(/\n$/, '');
  if (kind === 'message' || kind === 'output' || kind === 'notice') return <pre>{text}</pre>;
  if (text.trim() === '') return kind === 'result' ? <pre>It failed.</pre> : null;
  const lines = text.split('\n');
  const content = <pre>{kind === 'edit' ? <Changes lines={lines} /> : text}</pre>;
  const isShort = lines.length <= SHORT.lines && text.length <= SHORT.characters;
  if (isShort && kind !== 'prompt') return content;
  return (
    <details open={kind === 'check' && failed}>
      <summary>{kind === 'prompt' ? 'Its prompt' : countOf(lines.length, 'line')}</summary>
      {content}
    </details>
  );
}

function Changes({ lines }: { lines: string[] }) {
  const added = lines.findIndex((line) => line.startsWith('+'));
  const cut = added === -1 ? lines.length : added;
  return (
    <>
      {cut > 0 && <span data-tone="red">{lines.slice(0, cut).join('\n')}</span>}
      {added !== -1 && <span data-tone="green">{lines.slice(cut).join('\n')}</span>}
    </>
  );
}
