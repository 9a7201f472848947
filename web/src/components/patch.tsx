import { Output } from './layout.tsx';

const LINE_TONES: Record<string, string> = { '+': 'green', '-': 'red', '@': 'blue' };

/** A unified diff, with its added and removed lines coloured. */
export function Patch({ text }: { text: string }) {
  const lines = text.split('\n').map((line, number) => ({ line, number }));
  return (
    <Output>
      <span className="patch">
        {lines.map(({ line, number }) => (
          <span key={number} data-tone={LINE_TONES[line.charAt(0)]}>{`${line}\n`}</span>
        ))}
      </span>
    </Output>
  );
}
