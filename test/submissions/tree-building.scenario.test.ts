import { execFileSync } from 'node:child_process';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { mergeDisjoint } from '../../src/repo/disjoint-merge.ts';
import { writeFiles } from '../../src/repo/objects.ts';
import { takeSnapshot } from '../../src/repo/snapshots.ts';
import { scratchFolder } from '../support/repository.ts';

function newShell(format = 'sha1') {
  const root = scratchFolder();
  const sh = (script: string, input = '') =>
    execFileSync('sh', ['-ec', script], {
      cwd: root,
      input,
      encoding: 'utf8',
      stdio: 'pipe',
    }).trim();
  sh(`git init -qb main --object-format=${format}`);
  return { root, sh };
}

// Git sorts a folder as if its name ended in a slash, which comes between these.
const name = fc.constantFrom('a', 'a.b', 'a0', ':*', 'é');
const path = fc.array(name, { minLength: 1, maxLength: 3 }).map((names) => names.join('/'));

test.each(['sha1', 'sha256'])(
  'a tree that is edited by path is what an index gives (%s)',
  async (format) => {
    const { root, sh } = newShell(format);
    const object = sh('git hash-object -w --stdin');
    const elsewhere = '1'.repeat(object.length);
    const edit = fc.tuple(path, fc.constantFrom(null, '100644', '100755', '160000'));
    const change = fc.array(edit, { maxLength: 6 }).filter((edits) => {
      const written = edits.flatMap(([path, mode]) => (mode ? path : []));
      return !written.some((path) => written.some((other) => other.startsWith(`${path}/`)));
    });
    let start: string | null = null;

    for (const edits of fc.sample(change, { seed: 1, numRuns: 25 })) {
      const files = new Map(
        edits.map(([path, mode]) => [
          path,
          mode && { mode, object: mode === '160000' ? elsewhere : object },
        ]),
      );
      const removals = [...files].filter(([, file]) => !file);
      const entries = [...removals, ...[...files].filter(([, file]) => file)].map(
        ([path, file]) => `${file?.mode ?? 0} ${file?.object ?? object}\t${path}\0`,
      );

      start = await writeFiles(root, { start, files });

      expect(start).toBe(sh('git update-index -z --index-info; git write-tree', entries.join('')));
    }
  },
);

test('a snapshot keeps names that are not UTF-8, and line ends that were committed as they are', async () => {
  const { root, sh } = newShell();
  sh(`mkdir dir; printf 'a\\r\\n' > dir/crlf; git add .
      printf '100644 %s\\tdir/caf\\351\\n' $(git rev-parse :dir/crlf) | git update-index --index-info
      printf 'dir/caf\\351\\n' | git update-index --skip-worktree --stdin
      echo '* text=auto' > dir/.gitattributes; git add dir/.gitattributes; git commit -qm Start
      git update-index --skip-worktree dir/.gitattributes; rm dir/.gitattributes
      printf 'b\\r\\n' | tee -a dir/crlf > dir/new`);

  const { tree } = await takeSnapshot(root);

  expect(tree).toBe(sh('git add dir/crlf dir/new; git write-tree'));
  expect(sh(`git cat-file -s ${tree}:dir/crlf; git cat-file -s ${tree}:dir/new`)).toBe('6\n2');
});

test('a snapshot has an edit although git is set to assume that files are unchanged', async () => {
  const { root, sh } = newShell();
  sh(`echo old > a; git add a; git commit -qm Start
      git config core.ignoreStat true; echo edited > a`);

  expect(sh(`git show ${(await takeSnapshot(root)).tree}:a`)).toBe('edited');
});

test('a tree is edited in a partial clone that lacks the files beside the edit', async () => {
  const { root, sh } = newShell();
  sh(`mkdir d; echo a > d/a; echo b > d/b; git add d; git commit -qm Start
      git config uploadpack.allowFilter true
      git clone -q --no-checkout --filter=blob:none "file://$PWD" partial`);

  const tree = await writeFiles(`${root}/partial`, {
    start: 'HEAD',
    files: new Map([['d/a', null]]),
  });

  expect(tree).toBe(sh('git rm -q d/a; git write-tree'));
});

test.each([
  ['edits in one folder', 'echo 1 > d/one', 'echo 2 > d/two; chmod +x top; touch d/new', true],
  ['a rename beside an edit', 'git mv top moved', 'git rm -q d/one', true],
  ['the last two files of a folder', 'git rm -q d/one', 'git rm -q d/two', true],
  ['nothing on our side', 'true', 'echo 2 > top', true],
  ['the same file', 'echo 1 > top', 'echo 2 > top', false],
  ['an edit to a renamed file', 'git mv top moved', 'echo 2 >> top', false],
  ['a file and a folder', 'touch new', 'mkdir new; touch new/inside', false],
  ['a folder and a file', 'mkdir new; touch new/inside', 'touch new', false],
  ['a new file in a folder that we renamed', 'git mv d e', 'touch d/new', false],
  ['a new file in a folder that they renamed', 'touch d/new', 'git mv d e', false],
])(
  'a merge with no checkout is git’s own, or is left to git: %s',
  async (_what, ours, theirs, isMade) => {
    const { root, sh } = newShell();
    const commit = (script: string) =>
      sh(`${script}; git add -A; git commit -q --allow-empty -m Work; git rev-parse HEAD`);
    commit('mkdir d; for name in top d/one d/two; do echo $name > $name; done');
    const theirCommit = commit(`git switch -qc theirs; ${theirs}`);
    const ourCommit = commit(`git switch -q main; ${ours}`);

    const tree = await mergeDisjoint(root, ourCommit, theirCommit);

    const gitsOwn = isMade ? sh('git merge -q --no-edit theirs; git write-tree') : undefined;
    expect(tree && sh(`git rev-parse '${tree}'`)).toBe(gitsOwn);
  },
);
