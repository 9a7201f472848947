import { refused } from '../../kernel/errors.ts';
import type { FileEdit } from './changes.ts';

export interface MarkedBlock {
  path: string;
  purpose: string;
  /** The whole lines that open and close the block, in the file's own comment syntax. */
  markers: readonly [begin: string, end: string];
  body: string;
}

/** Lines of Baton's at the end of a file of the user's. The user may move them, markers and all. */
export function markedBlock({ path, purpose, markers, body }: MarkedBlock): FileEdit {
  const block = [markers[0], body.trimEnd(), markers[1]];
  return {
    path,
    purpose,
    install(text = '') {
      const lines = text.split('\n');
      const found = findBlock(lines, markers, path);
      if (found) return lines.toSpliced(found.start, found.length, ...block).join('\n');
      // The file ends as it did, with or without a line end, so that removal can be exact.
      if (text === '') return `${block.join('\n')}\n`;
      return text.endsWith('\n')
        ? `${text}\n${block.join('\n')}\n`
        : `${text}\n\n${block.join('\n')}`;
    },
    remove(text) {
      const lines = text.split('\n');
      const found = findBlock(lines, markers, path);
      if (!found) return text;
      const gap = lines[found.start - 1] === '' ? 1 : 0;
      return lines.toSpliced(found.start - gap, found.length + gap).join('\n');
    },
  };
}

function findBlock(lines: string[], [begin, end]: MarkedBlock['markers'], path: string) {
  const rowsOf = (marker: string) =>
    lines.flatMap((line, row) => (line.trimEnd() === marker ? [row] : []));
  const [start, ...otherStarts] = rowsOf(begin);
  const [last, ...otherEnds] = rowsOf(end);
  const stray = otherStarts[0] ?? otherEnds[0];
  if (start !== undefined && last !== undefined && start < last && stray === undefined) {
    return { start, length: last - start + 1 };
  }
  const row = stray ?? last ?? start;
  if (row === undefined) return undefined;
  throw refused(
    'BROKEN_MARKERS',
    `${path} has a stray Baton marker at line ${row + 1}. Leave one "${begin}" with one "${end}" after it, or neither.`,
  );
}
