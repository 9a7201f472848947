import type { Folder } from './folder.ts';
import type { Checks } from './toolchain.ts';

export function makeTargets(folder: Folder): Checks {
  const texts = ['GNUmakefile', 'makefile', 'Makefile'].map((name) => folder.text(name));
  const rules = [...(texts.find(Boolean) ?? '').matchAll(/^([\w. -]+)(?:\t[ \t]*)?::?(?![:=])/gm)];
  const targets = rules.flatMap(([, names = '']) => names.split(' '));
  const test = ['test', 'check'].find((target) => targets.includes(target));
  return {
    ...(targets.includes('lint') && { lint: 'make lint' }),
    ...(test && { test: `make ${test}` }),
  };
}
