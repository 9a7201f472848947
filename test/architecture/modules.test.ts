import { spawnSync } from 'node:child_process';
import { expect, test } from 'vitest';
import { checkout, scratchFolder } from '../support/repository.ts';

function checkModules(files: Record<string, string>) {
  const source = checkout(scratchFolder());
  source.write(files);
  const args = ['--import', 'tsx', 'scripts/check-modules.ts', source.root];
  const { status, stderr } = spawnSync(process.execPath, args, { encoding: 'utf8' });
  return { status, stderr };
}

test('a cycle between modules is named, although no file is part of a cycle', () => {
  const result = checkModules({
    'core/a/api.ts': '',
    'core/a/one.ts': "import type { B } from '../b/api.ts';",
    'core/b/api.ts': '',
    'core/b/two.ts': "const a = await import('../a/api.ts');",
  });
  expect(result).toEqual({
    status: 1,
    stderr: expect.stringContaining('core/a → core/b → core/a'),
  });
});

test('a second writer of a table is named, whether it builds its query or spells it out', () => {
  const result = checkModules({
    'core/a/one.ts': "db.updateTable('tasks')",
    'views/b/two.ts': 'sql`delete from tasks`',
    'views/c/three.ts': "db.selectFrom('tasks')",
  });
  expect(result).toEqual({
    status: 1,
    stderr: 'The table tasks has several writers: core/a, views/b.\n',
  });
});
