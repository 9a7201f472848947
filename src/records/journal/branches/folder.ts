import { isoTime } from '../../../kernel/clock.ts';
import { OWN_PATHS } from '../../../repo/own-files.ts';
import type { HandoffRow } from '../../../store/schema/handoffs.ts';

/** The names that Baton gives, which sort by time. Any other file in the folder is a person's. */
export const OWN_NAME = /\/\d{4}-\d\d-\d\d-\d{9}-[\w-]+-[0-9a-f]{6}\.md$/;

export function folderOf(branch: string): string {
  return `${OWN_PATHS.branchHandoffs}${branch}/`;
}

export function branchOf(path: string): string {
  return path.slice(OWN_PATHS.branchHandoffs.length, path.lastIndexOf('/'));
}

export function fileName(time: number, label: string, id: string): string {
  const stamp = isoTime(time).replace('T', '-').replace(/[:.Z]/g, '');
  return `${stamp}-${label}-${id.slice(-6)}.md`;
}

export function fileNameOf({ created_at, id, fingerprint }: HandoffRow): string {
  return fileName(created_at, id.toLowerCase(), fingerprint);
}
