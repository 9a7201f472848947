import { groupBy, unique } from '../../kernel/collections.ts';
import { type ChangedFile, hasConflicts, sourcesOf } from './change.ts';
import { type Pairing, pairOff } from './pairing.ts';
import {
  type DeclaredTest,
  fingerprintOf,
  literalsIn,
  literalsOf,
  testsDeclaredIn,
} from './source/declared-tests.ts';
import { testItemsIn } from './source/embedded-tests.ts';
import { definitionsIn } from './source/functions.ts';
import { contains, type Source } from './source/lexing.ts';

/** What became of the tests that the changed files declare, wherever among those files they went. */
export interface Inventory extends Pairing<DeclaredTest> {
  /** Those of the removed tests whose cases live on in other tests, such as a table. */
  merged: DeclaredTest[];
  /** The other removed tests. */
  lost: DeclaredTest[];
}

/** Not all of them, because a message for the case of failure is seldom carried over. */
const SHARE_OF_LITERALS_KEPT = 0.75;

export function takeInventory(files: readonly ChangedFile[]): Inventory {
  const testsOn = (side: 'before' | 'after') =>
    files.flatMap(({ role, [side]: version }) => testsIn(version?.source, role === 'test'));
  const after = testsOn('after');
  const pairing = pairOff(testsOn('before'), after, [
    ({ name, fingerprint, source }) => `${source.path}\0${name}\0${fingerprint}`,
    ({ name, fingerprint }) => `${name}\0${fingerprint}`,
    ({ name, source }) => `${source.path}\0${name}`,
    ({ fingerprint }) => fingerprint,
    ({ name }) => name,
  ]);
  if (pairing.removed.length === 0) return { ...pairing, merged: [], lost: [] };

  const surviving = new Set(after.map(({ fingerprint }) => fingerprint));
  const fresh = literalsIntroduced(files, pairing.removed);
  const functions = new Set(
    sourcesOf(files, 'after').flatMap((source) =>
      definitionsIn(source).map(({ body }) => fingerprintOf(source, body)),
    ),
  );
  const fates = groupBy(pairing.removed, (test) => {
    if (surviving.has(test.fingerprint)) return 'merged';
    // It is still there, as a function that no runner takes for a test.
    if (functions.has(test.fingerprint)) return 'lost';
    const literals = unique(literalsOf(test)).filter((literal) => !/%[a-z]|\{\}/.test(literal));
    const kept = literals.filter((literal) => fresh.has(literal));
    const livesOn = kept.length > 0 && kept.length >= literals.length * SHARE_OF_LITERALS_KEPT;
    return livesOn ? 'merged' : 'lost';
  });
  return { ...pairing, merged: fates.get('merged') ?? [], lost: fates.get('lost') ?? [] };
}

function testsIn(source: Source | undefined, isTestFile: boolean): DeclaredTest[] {
  if (!source) return [];
  if (isTestFile || source.language === 'rust') {
    const tests = testsDeclaredIn(source);
    // A test that both sides of a conflict have edited is there twice.
    return hasConflicts(source.text)
      ? [...new Map(tests.map((test) => [test.name, test])).values()]
      : tests;
  }
  const items = testItemsIn(source);
  if (items.length === 0) return [];
  return testsDeclaredIn(source).filter(({ at }) => items.some((item) => contains(item, at)));
}

/** The literals that the tests have more of than they would if the removed tests had simply gone. */
function literalsIntroduced(files: readonly ChangedFile[], removed: DeclaredTest[]): Set<string> {
  const testFiles = files.filter(({ role }) => role === 'test');
  const others = files.filter(({ role }) => role !== 'test');
  const literalsOn = (side: 'before' | 'after') => [
    ...sourcesOf(testFiles, side).flatMap((source) =>
      literalsIn(source, { start: 0, end: source.text.length }),
    ),
    ...sourcesOf(others, side).flatMap((source) =>
      testItemsIn(source).flatMap((item) => literalsIn(source, item)),
    ),
  ];
  const balance = new Map<string, number>();
  const count = (literals: string[], step: number) => {
    for (const literal of literals) balance.set(literal, (balance.get(literal) ?? 0) + step);
  };
  count(literalsOn('after'), 1);
  count(literalsOn('before'), -1);
  count(removed.flatMap(literalsOf), 1);
  return new Set([...balance].filter(([, surplus]) => surplus > 0).map(([literal]) => literal));
}

/** The old tests whose bodies are no longer what they were. */
export function editedTests({ pairs }: Inventory): Inventory['pairs'] {
  return pairs.filter(({ before, after }) => before.fingerprint !== after.fingerprint);
}
