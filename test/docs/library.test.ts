import { execFileSync } from 'node:child_process';
import { mkdirSync, readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { newRepository } from '../support/repository.ts';
import { PROJECT } from './pages.ts';

test('the example of the library runs against the built package', () => {
  const example = readFileSync(join(PROJECT, 'examples/library.ts'), 'utf8');
  const project = newRepository({ 'worker.mjs': example, '.gitignore': 'node_modules\n' });
  mkdirSync(project.path('node_modules'));
  symlinkSync(PROJECT, project.path('node_modules/baton-hub'));

  const output = execFileSync(process.execPath, ['worker.mjs'], { cwd: project.root });

  expect(String(output)).toBe('Say hello: complete (reported)\n');
});
