import { readFlags } from '../../src/delivery/proof/flags/index.ts';
import { takeInventory } from '../../src/delivery/proof/inventory.ts';
import { pathClassifier } from '../../src/delivery/proof/paths.ts';
import { readSource } from '../../src/delivery/proof/source/lexing.ts';

type Files = Record<string, string | null>;

/** The change that `edits` make to `base`, as proof would read it from git. */
export function changeOf(base: Files, edits: Files) {
  const classify = pathClassifier({
    proof: { mode: 'enforce', new_tests: 'by_kind', tests: [], harness: [] },
    checks: {},
  });
  const version = (path: string, text?: string | null) =>
    text == null
      ? undefined
      : { mode: '100644', object: text, text, source: readSource(path, text) };
  const files = Object.entries(edits).map(([path, text]) => ({
    path,
    role: classify(path),
    before: version(path, base[path]),
    after: version(path, text),
  }));
  return { base: 'base', commit: 'commit', files, classify };
}

/** Each flag as `code path:line`, with `?` after one that runs may clear. */
export async function flagsOf(base: Files, edits: Files, { kind = null, request = '' } = {}) {
  const change = changeOf(base, edits);
  const usesInBase = async (text: string) => Object.values(base).join('\n').split(text).length - 1;
  const inventory = takeInventory(change.files);
  const flags = await readFlags({ change, inventory, kind, request, usesInBase });
  return flags.map(
    ({ code, path, line, isProvisional }) => `${code} ${path}:${line}${isProvisional ? '?' : ''}`,
  );
}
