import { posix } from 'node:path';
import { blocks, bullets, maskedCode } from '../../../kernel/markdown.ts';
import { OWN_PATHS } from '../../../repo/own-files.ts';
import { markdownIn, readIn } from '../../journal/api.ts';

const STEM = `${OWN_PATHS.statusArchives}v`;
const MOST_LISTED = 20;

export interface StatusArchive {
  path: string;
  version: number;
  text: string;
}

export function archivePath(version: number): string {
  return `${STEM}${version}.md`;
}

/** Oldest first. All the status files of a repository share one series. */
export function statusArchives(root: string): StatusArchive[] {
  return markdownIn(root, `${posix.dirname(STEM)}/`).flatMap((path) => {
    const version = Number.parseInt(path.slice(STEM.length), 10);
    if (!path.startsWith(STEM) || Number.isNaN(version)) return [];
    return { path, version, text: readIn(root, path) ?? '' };
  });
}

/** One that a person wrote names no source, and is taken to belong. */
export function archivesOf(source: string, archives: StatusArchive[]): StatusArchive[] {
  return archives.filter(
    (archive) => (factIn(archive, 'Source') ?? maskedCode(source)) === maskedCode(source),
  );
}

function factIn({ text }: StatusArchive, label: string): string | undefined {
  const [opening = ''] = text.split('\n## ', 1);
  return new RegExp(`^- \\*\\*${label}\\*\\*: (.+)$`, 'm').exec(opening)?.[1];
}

/** What a status file says of its archives. There must be at least one. */
export function referenceTo(archives: StatusArchive[]): string {
  const earlier = archives.slice(0, -1);
  const unlisted = earlier.length - MOST_LISTED;
  const lines = earlier.slice(-MOST_LISTED).map((archive) => {
    const about = [factIn(archive, 'Period'), factIn(archive, 'Phases')].filter(Boolean);
    return `v${archive.version}: ${about.join(' - ') || archive.path}`;
  });
  return blocks(
    `Previous history archived to reduce context size.\nSee: ${archives.at(-1)?.path}`,
    earlier.length > 0 &&
      `Previous archives:\n${bullets([unlisted > 0 && `${unlisted} before these`, ...lines])}`,
  );
}
