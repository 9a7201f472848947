import { posix } from 'node:path';
import { sum } from '../../../kernel/collections.ts';
import { tryGit } from '../../../repo/git.ts';
import { findTokenChange } from './extent.ts';
import type { Flag, Reading } from './flag.ts';
import { findSkips } from './skips.ts';
import { findStubs } from './stubs.ts';
import { findSuppressions } from './suppressions.ts';
import { findTampering } from './tampering.ts';
import { findWeakenedChecks } from './weak-checks.ts';
import { findEmptyTests, findRemovedTests } from './weak-tests.ts';

const RULES = [
  findRemovedTests,
  findWeakenedChecks,
  findSkips,
  findTampering,
  findStubs,
  findSuppressions,
  findEmptyTests,
  findTokenChange,
];

/** What the change shows by itself, with nothing run. A line is flagged once for each code. */
export async function readFlags(reading: Reading): Promise<Flag[]> {
  const flags = new Map<string, Flag>();
  for (const rule of RULES) {
    for (const flag of await rule(reading)) {
      const place = [flag.code, flag.path, flag.line].join();
      if (!flags.has(place)) flags.set(place, flag);
    }
  }
  return [...flags.values()];
}

/** Each search reads the whole of the base, so a change full of different marks gets only so many. */
const MOST_SEARCHES = 20;

/** Searches the base for a project's idioms. Few changes give it anything to search for. */
export function idiomCounter(root: string, base: string | null): Reading['usesInBase'] {
  const known = new Map<string, number>();
  return async (text, path) => {
    const extensions = /\.[cm]?[jt]sx?$/.test(path)
      ? ['.*js', '.*ts', '.*sx']
      : [posix.extname(path)];
    const key = `${extensions}\0${text}`;
    if (base !== null && !known.has(key) && known.size < MOST_SEARCHES && !text.includes('\n')) {
      const files = extensions.map((extension) => `*${extension}`);
      const options = /\w$/.test(text) ? '-hcIFw' : '-hcIF';
      const counts = await tryGit(root, ['grep', options, '-e', text, base, '--', ...files]);
      known.set(key, sum(counts?.split('\n').map(Number) ?? []));
    }
    return known.get(key) ?? 0;
  };
}
