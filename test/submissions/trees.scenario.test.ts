import { expect, test } from 'vitest';
import { queueOf } from '../support/queue.ts';
import { claimedTask } from './claimed.ts';

const FILES = { 'dir/a.txt': 'a\n', 'file.txt': 'f\n', 'run.sh': 'true\n', 'build.log': 'b\n' };

test.each([
  [
    'untracking a file that is now ignored',
    'git rm -q --cached build.log; echo "*.log" > .gitignore',
  ],
  ['forcing an ignored file in', 'echo "*.out" > .gitignore; touch a.out b.out; git add -f a.out'],
  ['a rename of letter case', 'git config core.ignoreCase true; git mv file.txt FILE.txt'],
  ['a folder replaced by a file', 'rm -r dir; echo x > dir'],
  ['a folder replaced by a link', 'mv dir moved; ln -s moved dir'],
  ['a file replaced by a folder', 'rm file.txt; mkdir file.txt; echo x > file.txt/inside'],
  ['modes', 'chmod +x file.txt'],
  [
    'a mode that only the index has',
    'git config core.fileMode false; git add --chmod=+x run.sh; echo x >> run.sh',
  ],
  [
    'edits on top of staged ones',
    'echo 1 > new; git add new; echo 2 >> new; touch later; git add -N later',
  ],
  ['line ends', 'echo "*.md text" > .gitattributes; printf "a\\r\\n" > crlf.md'],
  [
    'a filter that encrypts',
    `git config filter.crypt.clean 'tr a-z n-za-m'; echo 'secrets.yaml filter=crypt' > .gitattributes
     echo plain > secrets.yaml`,
  ],
  [
    'a filter that stores a huge file elsewhere',
    `git config filter.lfs.clean cksum; echo '*.bin filter=lfs' > .gitattributes; truncate -s 101M model.bin`,
  ],
  [
    'another branch',
    'git switch -qc other; echo x > one; git add .; git commit -qm One; echo y > two',
  ],
])('the submission is what git would commit after %s', async (_what, script) => {
  const { queue, sh, worktree } = await claimedTask({ files: FILES });
  sh(script);

  const { commit } = await queue.finish('A');

  expect(worktree.git('rev-parse', `${commit}^{tree}`)).toBe(sh('git add -A; git write-tree'));
});

test("an unfinished merge is concluded, with the other side's logs, and is not the task's change", async () => {
  const { project, queue, sh, diff } = await claimedTask({ files: { 'both.txt': 'old\n' } });
  const log = '.agents/sessions/2030-01-01-session-01.md';
  const main = project.commit({ 'both.txt': 'theirs\n', 'other.txt': 'x\n', [log]: '# Log\n' });
  sh(
    'echo ours > both.txt; git commit -qam Ours; git merge main || printf "theirs\\nours\\n" > both.txt',
  );

  const { commit } = await queue.finish('A');

  expect(project.git('rev-parse', `${commit}^2`)).toBe(main);
  expect(project.git('show', `${commit}:${log}`)).toBe('# Log');
  expect(await diff()).toEqual(['both.txt +1 -0']);
});

test('the diff has every try, and nothing of the several lines of work that were merged in', async () => {
  const lines = (first, last, middle = '5') => `${first}\n2\n3\n4\n${middle}\n6\n7\n8\n${last}\n`;
  const { project, worktree, queue, sh, diff } = await claimedTask({
    files: { list: lines(1, 9) },
  });
  worktree.commit({ 'first-try.txt': '1\n' });
  await queue.fail('A');
  await queue.take();
  project.addWorktree('landed').commit({ list: lines('one', 9), 'landed.txt': 'x\n' });
  project.git('branch', 'baton/integration', 'landed');
  project.commit({ list: lines(1, 'nine'), 'main.txt': 'x\n' });
  sh('git merge -q --no-edit main; git merge -q --no-edit baton/integration');
  worktree.write({ list: lines('one', 'nine', 'five') });

  await queue.finish('A');

  expect(await diff()).toEqual(['first-try.txt +1 -0', 'list +1 -1']);
});

test("what an earlier try had started from is not the change of whoever merges that try's work", async () => {
  const { project, worktree, queue, sh, diff } = await claimedTask({});
  await queue.set('A', 'queued');
  const elsewhere = project.addWorktree('elsewhere');
  elsewhere.commit({ 'another-task.txt': 'x\n' });
  const earlier = queueOf(await project.hub({ root: elsewhere.root }));
  await earlier.take('earlier');
  elsewhere.commit({ 'first-try.txt': '1\n' });
  await earlier.fail('A');
  await queue.take();
  sh('git merge -q --no-edit elsewhere');
  worktree.write({ 'second-try.txt': '2\n' });

  await queue.finish('A');

  expect(await diff()).toEqual(['first-try.txt +1 -0', 'second-try.txt +1 -0']);
});

test("an edit to the project's own documents is work, and what Baton wrote in them is not", async () => {
  const section = (text) =>
    `## Risks\n<!-- baton:begin risk -->\n${text}\n<!-- baton:end risk -->\n`;
  const files = {
    'docs/TECH_DEBT.md': 'Ours\n',
    'docs/STATUS.md': 'Ours\n',
    '.agents/HANDOFF.md': 'Ours\n',
  };
  const { worktree, queue, diff } = await claimedTask({ files });
  worktree.write({ 'docs/TECH_DEBT.md': 'Paid\n', '.agents/HANDOFF.md': 'Next\n' });
  worktree.write({ 'docs/STATUS.md': `Ours\n\n${section('None')}` });
  await queue.fail('A');
  expect(await diff()).toEqual(['.agents/HANDOFF.md +1 -1', 'docs/TECH_DEBT.md +1 -1']);

  await queue.take();
  worktree.write({ 'docs/STATUS.md': `Shipped\n\n${section('None')}` });
  await queue.finish('A');
  expect(await diff()).toContain('docs/STATUS.md +6 -1');
});
