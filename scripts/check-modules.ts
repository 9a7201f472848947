// The two rules of the architecture that are about modules as wholes, which the import linter cannot
// see: no cycle between modules, even through types, and one module that writes each table.
import { readdirSync, readFileSync } from 'node:fs';
import { join, posix } from 'node:path';
import { findCycle } from '../src/kernel/cycles.ts';

const MODULE = /^(?:core|agents|delivery|records|extensions|views)\/[^/]+|^[^/]+/;
const IMPORT = /(?:from |import\()'(\.[^']+)'/g;
const BUILT_WRITE = /\.(?:insertInto|updateTable|deleteFrom|mergeInto)\(\s*'(\w+)/g;
const RAW_WRITE = /\b(?:insert into|delete from) (\w+)|\bupdate (\w+) set\b/g;

/** Migrations and a restore replace tables whole, whoever owns them. */
const REWRITES_TABLES = /^(store\/schema\/|extensions\/backups\/restoring\.ts)/;

const source = process.argv[2] ?? 'src';
const imports = new Map<string, string[]>();
const writers = new Map<string, Set<string>>();

function moduleOf(path: string): string {
  return MODULE.exec(path)?.[0] ?? path;
}

for (const path of readdirSync(source, { recursive: true, encoding: 'utf8' })) {
  if (!path.endsWith('.ts')) continue;
  const text = readFileSync(join(source, path), 'utf8');
  const module = moduleOf(path);
  const imported = [...text.matchAll(IMPORT)]
    .map(([, target = '']) => moduleOf(posix.join(posix.dirname(path), target)))
    .filter((other) => other !== module);
  imports.set(module, [...(imports.get(module) ?? []), ...imported]);
  if (REWRITES_TABLES.test(path)) continue;
  for (const [, first, second] of [...text.matchAll(BUILT_WRITE), ...text.matchAll(RAW_WRITE)]) {
    const table = first ?? second ?? '';
    writers.set(table, (writers.get(table) ?? new Set()).add(module));
  }
}

const cycle = findCycle(imports, imports.keys());
const problems = [
  ...(cycle ? [`These modules import each other: ${cycle.join(' → ')}.`] : []),
  ...[...writers]
    .filter(([, modules]) => modules.size > 1)
    .map(
      ([table, modules]) =>
        `The table ${table} has several writers: ${[...modules].sort().join(', ')}.`,
    ),
];
for (const problem of problems) console.error(problem);
process.exitCode = problems.length > 0 ? 1 : 0;
