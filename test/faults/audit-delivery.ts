// Compares the reviews on record with the tasks' statuses, and both with what git holds.
import { spawnSync } from 'node:child_process';
import { join } from 'node:path';
import { checkout } from '../support/repository.ts';
import { everything } from './paging.ts';
import { BRANCH, STUB_SUFFIX } from './work.ts';

/** Every round of work on every task. `isFinal` marks the one with which its task is complete. */
export async function submittedWork(hub) {
  const events = await everything(hub, 'list_events', 'events');
  const submissions = events.filter(({ type }) => /^task\.(in_review|completed)$/.test(type));
  const rounds = [];
  for (const task_id of new Set(submissions.map((event) => event.task_id))) {
    const { earlier_rounds, ...latest } = await hub.call('get_review', { task_id });
    rounds.push(...earlier_rounds.map((round) => ({ ...round, task_id, isFinal: false })));
    rounds.push({ ...latest, isFinal: latest.status === 'complete' });
  }
  return rounds;
}

/** The settings ask for an agent's approval of all work, and a person's of what proof must flag. */
function isApproved({ verdicts, proof, files, author }) {
  const isFlagged = proof?.flags.length > 0 || files.some((path) => path.endsWith(STUB_SUFFIX));
  return verdicts.some(
    ({ verdict, by, reviewer }) =>
      verdict === 'approve' && (by === 'person' || (!isFlagged && reviewer !== author)),
  );
}

export function auditReviews(rounds) {
  return rounds
    .filter((round) => round.isFinal && !isApproved(round))
    .map(({ task_id }) => `complete without its review: ${task_id}`);
}

export function auditBranch(rounds, root) {
  const { git } = checkout(root);
  const lines = (...args) =>
    git(...args)
      .split('\n')
      .filter(Boolean);
  const format = '--format=%(trailers:key=Baton-Submission,valueonly)';
  const landed = lines('log', '--grep=^Baton-Task:', format, BRANCH);
  const landedRounds = rounds.filter(({ commit }) => landed.includes(commit));
  const approved = landedRounds.filter(isApproved);
  const files = lines('diff', '--name-only', 'main', BRANCH, '--', 'src', 'test', 'clash');
  const isWork = (path) => !path.startsWith('.agents/');
  return [
    ...landed
      .filter((commit, index) => landed.indexOf(commit) < index)
      .map((commit) => `landed twice: ${commit}`),
    ...files
      .filter((path) => !approved.some((round) => round.files.includes(path)))
      .map((path) => `landed though not complete: ${path}`),
    ...rounds
      .filter(({ isFinal, landed_commit }) => isFinal && landed_commit)
      .flatMap((round) => round.files.filter((path) => isWork(path) && !files.includes(path)))
      .map((path) => `lost: ${path} has landed, and is not on the branch`),
    ...failingCommits(root, lines('rev-list', '--first-parent', '--reverse', BRANCH)).map(
      (commit) => `landed though it fails: ${commit}`,
    ),
  ];
}

/** Runs the project's check itself, as Baton's record of having run it is what is in doubt. */
function failingCommits(root, commits) {
  const folder = join(root, '../audit');
  checkout(root).git('worktree', 'add', '--quiet', '--detach', folder);
  return commits.filter((commit) => {
    checkout(folder).git('checkout', '--quiet', commit);
    return spawnSync('sh', ['check.sh'], { cwd: folder }).status !== 0;
  });
}
