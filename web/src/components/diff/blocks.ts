import { type ChangeData, type HunkData, parseDiff } from 'react-diff-view';

export type Side = 'old' | 'new';

/** A stretch of one hunk, short enough to be highlighted and drawn between two frames. */
export interface Block {
  hunk: HunkData;
  /** The `@@` line, on the first block of a hunk. */
  heading: string | undefined;
}

/** A block ends at a blank line if it can, since no comment or string is likely to span one. */
const BLOCK_LINES = { usual: 60, most: 150 };

/** Each removed line is followed by the line that replaces it, so no block parts the two. */
export function blocksOf(patch: string): Block[] {
  const text = `diff --git a/file b/file\n--- a/file\n+++ b/file\n${patch}`;
  const hunks = parseDiff(text, { nearbySequences: 'zip' })[0]?.hunks ?? [];
  return hunks.flatMap((hunk) =>
    divide(hunk.changes).map((changes, index) => ({
      hunk: { ...hunk, changes },
      heading: index === 0 ? hunk.content : undefined,
    })),
  );
}

function divide(changes: ChangeData[]): ChangeData[][] {
  const parts: ChangeData[][] = [];
  let start = 0;
  for (const [index, { content, type }] of changes.entries()) {
    const limit = content.trim() === '' ? BLOCK_LINES.usual : BLOCK_LINES.most;
    const isPaired = type === 'delete' && changes[index + 1]?.type === 'insert';
    if (index === changes.length - 1 || (index - start >= limit && !isPaired)) {
      parts.push(changes.slice(start, index + 1));
      start = index + 1;
    }
  }
  return parts;
}

/** As git prints them: in each run of changed lines, the removed ones come first. */
export function inUnifiedOrder(changes: ChangeData[]): ChangeData[] {
  const ordered: ChangeData[] = [];
  const added: ChangeData[] = [];
  for (const change of changes) {
    if (change.type === 'normal') ordered.push(...added.splice(0));
    (change.type === 'insert' ? added : ordered).push(change);
  }
  return [...ordered, ...added];
}

/** Undefined if the line is not on that side. */
export function lineOn(side: Side, change: ChangeData): number | undefined {
  if (change.type === 'normal') return side === 'old' ? change.oldLineNumber : change.newLineNumber;
  return (change.type === 'delete') === (side === 'old') ? change.lineNumber : undefined;
}
