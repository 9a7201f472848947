import { execFileSync } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';

/** The built command. */
export const BATON = fileURLToPath(new URL('../dist/cli.cjs', import.meta.url));

for (const name of Object.keys(process.env)) {
  if (/^(BATON_(?!TEST_)|GIT_)/.test(name)) delete process.env[name];
}
Object.assign(process.env, {
  GIT_CONFIG_GLOBAL: '/dev/null',
  GIT_AUTHOR_NAME: 'Benchmark',
  GIT_AUTHOR_EMAIL: 'benchmark@example.invalid',
  GIT_COMMITTER_NAME: 'Benchmark',
  GIT_COMMITTER_EMAIL: 'benchmark@example.invalid',
});

/** Extra certificates slow every start of Node alike, which would flatter a ratio of starts. */
export const PLAIN_ENV = { ...process.env, NODE_EXTRA_CA_CERTS: undefined };

const home = realpathSync(mkdtempSync(join(tmpdir(), 'baton-bench-')));
process.on('exit', () => rmSync(home, { recursive: true, force: true }));

/** An empty folder that is removed when the process ends. */
export function scratchFolder(): string {
  return mkdtempSync(join(home, 'run-'));
}

export function git(folder: string, ...args: string[]): string {
  return execFileSync('git', args, {
    cwd: folder,
    encoding: 'utf8',
    stdio: 'pipe',
    maxBuffer: Infinity,
  }).trimEnd();
}

export function scratchRepository(files: Record<string, string> = {}): string {
  const root = join(scratchFolder(), 'project');
  for (const [path, content] of Object.entries({ 'README.md': '# Project\n', ...files })) {
    mkdirSync(dirname(join(root, path)), { recursive: true });
    writeFileSync(join(root, path), content);
  }
  git(root, 'init', '--quiet', '--initial-branch=main');
  git(root, 'add', '--all');
  git(root, 'commit', '--quiet', '-m', `Start ${randomUUID()}`);
  return root;
}
