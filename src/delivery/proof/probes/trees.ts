import type { Replacement } from '../../../repo/objects.ts';
import type { Change, ChangedFile, Version } from '../change.ts';
import { editedTests, type Inventory } from '../inventory.ts';
import { isManifest, isNamedLikeTests } from '../paths.ts';
import { readSource, type Source } from '../source/lexing.ts';
import { graftExamples, graftHarness, graftTestItems, testItemTexts } from './mixed-files.ts';

/** Files to lay over a commit. */
export type Overlay = Map<string, Replacement>;

/** What a new file of tests would have to do in order to change the outcome of other tests. */
const REACHES_OUT =
  /\bTestMain\b|^func init\(|^var _ =|\bsys\.modules\b|^setattr\(|\bautouse\b|\b(?:setUpModule|load_tests)\b|\.start\(\)|\brequire\.cache\b|\b_?exit\b|\bExit\b|^(?:before|after)(?:Each|All)?\(|^\w+(?:\.\w+)+ = |^(?:class|module) \w+(?:::\w+)*$/m;

function asReplacement(version: Version | undefined): Replacement {
  return version ? { mode: version.mode, object: version.object } : null;
}

function overlayOf(
  files: readonly ChangedFile[],
  pick: (file: ChangedFile) => Replacement | undefined,
) {
  const overlay: Overlay = new Map();
  for (const file of files) {
    const replacement = pick(file);
    if (replacement !== undefined) overlay.set(file.path, replacement);
  }
  return overlay;
}

/** The text as a replacement for a version of a file, unless it is the same. */
function rewritten(version: Version, text: string): Replacement | undefined {
  return text === version.text ? undefined : { mode: version.mode, text };
}

/** One side's harness, to lay over the other side. */
export function harnessOf({ files }: Change, side: 'before' | 'after'): Overlay {
  return overlayOf(files, (file) => {
    if (file.role !== 'harness' || file.path === 'baton.yaml') return undefined;
    const [from, into] = side === 'before' ? [file.before, file.after] : [file.after, file.before];
    if (!isManifest(file.path)) return asReplacement(from);
    // A package that has come or gone is a change to the product.
    if (from?.text === undefined || into?.text === undefined) return undefined;
    try {
      return rewritten(into, graftHarness(file.path, from.text, into.text));
    } catch {
      // No tool can read a manifest that is malformed, so it has no harness to speak of.
      return undefined;
    }
  });
}

/** The base's tests, to lay over the submission. Empty if they would run just as they do there. */
export function oldTestsOf(change: Change, inventory: Inventory): Overlay {
  const touched = [...inventory.removed, ...editedTests(inventory).map(({ before }) => before)];
  const movedOut = inventory.pairs.filter(
    ({ before, after }) => before.source.path !== after.source.path,
  );
  return overlayOf(change.files, ({ path, role, before, after }) => {
    if (role === 'test') return asReplacement(before);
    if (role !== 'code' || !after?.source) return undefined;
    // Tests that have followed their code to another file would no longer compile in this one.
    const hasOnlyMoved =
      movedOut.some((pair) => pair.before.source.path === path) &&
      !touched.some(({ source }) => source.path === path);
    const items = hasOnlyMoved ? [] : testItemTexts(before?.source);
    return rewritten(after, graftTests(before?.source, after.source, items));
  });
}

/** Whether the change does more to the tests than add files that keep to themselves. */
export function touchesOldTests({ files }: Change, oldTests: Overlay): boolean {
  return files.some(({ path, role, before, after }) => {
    if (!oldTests.has(path)) return false;
    if (before) return role === 'test' || hasEmbeddedTests(before, oldTests.get(path));
    if (role !== 'test') return false;
    const isSelfContained = isNamedLikeTests(path) || /^tests\/[^/]+\.rs$|__init__\.py$/.test(path);
    return !isSelfContained || REACHES_OUT.test(after?.source?.code ?? '');
  });
}

function hasEmbeddedTests(before: Version, replacement: Replacement | undefined): boolean {
  const mayHaveExamples = /^[^\S\r\n]*(>>>|\/\/[/!] ?```)/m.test(before.text ?? '');
  return replacement !== undefined && (mayHaveExamples || testItemTexts(before.source).length > 0);
}

/** The submission's tests, to lay over the base. */
export function newTestsOf({ files }: Change): Overlay {
  return overlayOf(files, ({ role, before, after }) => {
    if (role === 'test') return asReplacement(after);
    if (role !== 'code' || !before?.source || !after?.source) return undefined;
    return rewritten(before, graftTests(after.source, before.source, testItemTexts(after.source)));
  });
}

function graftTests(from: Source | undefined, into: Source, items: string[]): string {
  const text = graftTestItems(items, into);
  const grafted = text === into.text ? into : readSource(into.path, text);
  return from && grafted ? graftExamples(from, grafted) : text;
}
