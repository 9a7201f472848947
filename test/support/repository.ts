import { execFileSync } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import {
  existsSync,
  mkdirSync,
  mkdtempSync,
  readFileSync,
  realpathSync,
  rmSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { onTestFinished } from 'vitest';

/** An empty folder that is removed when the test ends. */
export function scratchFolder() {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), 'baton-test-')));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true, maxRetries: 3 }));
  return folder;
}

/** Real git and real files in one checkout. */
export function checkout(root: string) {
  const git = (...args: string[]) =>
    execFileSync('git', args, { cwd: root, encoding: 'utf8', stdio: 'pipe' }).trimEnd();
  const write = (files: Record<string, string | Uint8Array>) => {
    for (const [path, content] of Object.entries(files)) {
      mkdirSync(dirname(join(root, path)), { recursive: true });
      writeFileSync(join(root, path), content);
    }
  };
  return {
    root,
    git,
    write,
    path: (path: string) => join(root, path),
    read: (path: string) => readFileSync(join(root, path), 'utf8'),
    exists: (path: string) => existsSync(join(root, path)),
    /** Writes the files, commits everything, and returns the commit. */
    commit(files = {}, message = 'Change files') {
      write(files);
      git('add', '--all');
      git('-c', 'maintenance.auto=false', 'commit', '--quiet', '--allow-empty', '-m', message);
      return git('rev-parse', 'HEAD');
    },
    /** A linked worktree on a new branch, in a folder of its own. */
    addWorktree(branch: string) {
      const folder = join(scratchFolder(), branch);
      git('worktree', 'add', '--quiet', '-b', branch, folder);
      return checkout(folder);
    },
  };
}

/** A new repository on `main`. Its first commit is unique, and so is its queue on PostgreSQL. */
export function newRepository(files = {}, name = 'project') {
  const root = join(scratchFolder(), name);
  mkdirSync(root);
  const repository = checkout(root);
  repository.git('init', '--quiet', '--template=', '--initial-branch=main');
  repository.commit({ 'README.md': '# Project\n', ...files }, `Start ${randomUUID()}`);
  return repository;
}
