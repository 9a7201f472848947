import { readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import picomatch from 'picomatch';
import { expect, test } from 'vitest';
import configure from '../../vitest.config.ts';

const read = (path: string) => readFileSync(path, 'utf8');
const projects = configure({ mode: 'test' }).test.projects.map((project) => project.test);

/** Found by what they declare, so that a file with a wrong name or place is found too. */
const testFiles = ['bench', 'scripts', 'src', 'test', 'web/src']
  .flatMap((top) => readdirSync(top, { recursive: true }).map((path) => `${top}/${path}`))
  .filter((path) => /\.[cm]?[jt]sx?$/.test(path) && !/\/(fixtures|node_modules)\//.test(path))
  .filter((path) => /^import \{[^}]*\b(test|it)\b[^}]*\} from 'vitest'/m.test(read(path)));

const filesOf = ({ include, exclude = [] }) =>
  testFiles.filter((path) => picomatch.isMatch(path, include, { ignore: exclude }));

/** The file, and all the files under test/ that it loads. */
function withImports(path: string, found = new Set<string>()): Set<string> {
  if (found.has(path) || !path.startsWith('test/')) return found;
  found.add(path);
  for (const [, relative] of read(path).matchAll(/^(?:import .*|\}) from '(\.[^']+\.ts)';$/gm))
    withImports(join(dirname(path), relative), found);
  return found;
}

test('every file of tests belongs to a project', () => {
  const covered = projects.flatMap(filesOf);
  expect(testFiles).toContain('test/architecture/tiers.rules.test.ts');
  expect(testFiles.filter((path) => !covered.includes(path))).toEqual([]);
});

test('CI runs every project, and the PostgreSQL tests that `npm test` leaves out', () => {
  const { scripts } = JSON.parse(read('package.json'));
  const commands = [...read('.ci/run').matchAll(/^step (?:npm (?:run )?(\S+)$|(.*))/gm)]
    .map(([, script, other]) => scripts[script] ?? other)
    .join('\n');
  for (const { name } of projects) expect(commands).toMatch(new RegExp(`--project ${name}[;\\s]`));
  expect(commands).toContain(scripts['test:postgres']);
});

test('a test of pure rules starts no process, and opens no repository or hub', () => {
  const rules = filesOf(projects.find(({ name }) => name === 'rules'));
  const impure = rules.filter((path) =>
    [...withImports(path)].some((file) =>
      /^import .*('node:child_process'|\bopenHub\b)/m.test(read(file)),
    ),
  );
  expect(impure).toEqual([]);
});
