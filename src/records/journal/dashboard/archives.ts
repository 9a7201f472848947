import { existsSync, readFileSync } from 'node:fs';
import { confine } from '../../../repo/confine.ts';
import { OWN_PATHS } from '../../../repo/own-files.ts';
import { markdownIn, writeIn } from '../files.ts';

const NAME = /\/HANDOFF-(\d{4}-\d\d-\d\d)(-\d+)?\.md$/;

export interface Archive {
  path: string;
  date: string;
}

/** The most recent hand-written HANDOFF.md that a dashboard has replaced. */
export function latestArchive(root: string): Archive | undefined {
  const path = markdownIn(root, OWN_PATHS.archive).findLast((one) => NAME.test(one));
  const date = path && NAME.exec(path)?.[1];
  return path && date ? { path, date } : undefined;
}

export function bytesOf(root: string, path: string): Buffer {
  return readFileSync(confine(root, path).absolute);
}

/** Copies HANDOFF.md byte for byte, over no other archive, and returns the copy's path. */
export function archiveHandoff(root: string, date: string): string {
  const bytes = bytesOf(root, OWN_PATHS.dashboard);
  const latest = latestArchive(root);
  // A migration that was cut short has made the copy already.
  if (latest && bytes.equals(bytesOf(root, latest.path))) return latest.path;
  const path = unusedName(root, `${OWN_PATHS.archive}HANDOFF-${date}`, '.md');
  writeIn(root, path, bytes);
  return path;
}

export function unusedName(root: string, stem: string, ending = ''): string {
  for (let copy = 1; ; copy += 1) {
    const path = `${stem}${copy === 1 ? '' : `-${copy}`}${ending}`;
    if (!existsSync(confine(root, path).absolute)) return path;
  }
}
