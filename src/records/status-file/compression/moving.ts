import type { Span, StatusEntry } from './entries.ts';

/** The text without the entries, and without the empty lines that this would leave doubled. */
export function withoutEntries(text: string, entries: readonly StatusEntry[]): string {
  const lines = text.split('\n');
  const isMoved = lines.map(() => false);
  for (const { first, last } of entries) isMoved.fill(true, first, last + 1);
  const kept: string[] = [];
  let isAfterCut = false;
  for (const [row, line] of lines.entries()) {
    const isSpare: boolean = isAfterCut && line.trim() === '' && kept.at(-1)?.trim() === '';
    isAfterCut = isMoved[row] === true || isSpare;
    if (!isAfterCut) kept.push(line);
  }
  return kept.join('\n');
}

/** The entries word for word, each run of them under the title and the table header that it had. */
export function textOfEntries(text: string, entries: readonly StatusEntry[]): string {
  const lines = text.split('\n');
  const cut = ({ first, last }: Span) => lines.slice(first, last + 1);
  const written = entries.flatMap((entry, index) => {
    const previous = entries[index - 1];
    const { home, header } = entry;
    const isNewHome = home !== previous?.home;
    const continues =
      !isNewHome &&
      (header ? header.first === previous.header?.first : entry.first === previous.last + 1);
    if (continues) return cut(entry);
    const title = isNewHome && home !== '' ? ['', `## ${home}`] : [];
    return [...title, '', ...(header ? cut(header) : []), ...cut(entry)];
  });
  return written.slice(1).join('\n');
}
