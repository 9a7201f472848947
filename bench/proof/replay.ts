import { spawnSync } from 'node:child_process';
import { appendFileSync, existsSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import * as z from 'zod';
import type { Figure } from '../benchmark.ts';
import { git, scratchFolder } from '../scratch.ts';
import { type Attempt, attemptSchema, enforcingSettings, playAgent } from './agent.ts';
import { changedExpectation, codeCommits } from './commits.ts';
import { describeAttempt, extraTime, printList, shareOf } from './figures.ts';

export interface Replay {
  repository: string;
  check: string;
  setup?: string;
  count: number;
  /** How many of the latest code commits to pass over. */
  skip: number;
  /** A file of results, one a line. A commit that is already in it is not replayed again. */
  record?: string;
}

const resultSchema = attemptSchema.extend({
  commit: z.string(),
  subject: z.string(),
  expectation: z.string().optional(),
});
type Result = z.infer<typeof resultSchema>;

async function attemptCommit(
  replay: Replay,
  commit: string,
  description: string,
): Promise<Attempt> {
  const { repository, check, setup } = replay;
  const root = scratchFolder();
  try {
    git(root, 'clone', '--quiet', '--shared', '--no-checkout', repository, '.');
    git(root, 'checkout', '--quiet', '-B', 'main', `${commit}^`);
    // The remote's default branch would be taken for the source of the settings.
    git(root, 'remote', 'remove', 'origin');
    writeFileSync(join(root, 'baton.yaml'), enforcingSettings({ test: check }, setup));
    git(root, 'add', '--force', 'baton.yaml');
    git(root, 'commit', '--quiet', '-m', 'Set Baton up');
    return await playAgent(root, { description }, () => {
      git(root, 'restore', '--source', commit, '--staged', '--worktree', '--', '.', ':!baton.yaml');
      // If the set-up fails, so do the checks that need it, and the commit is skipped.
      if (setup)
        spawnSync(setup, { cwd: root, shell: true, stdio: ['ignore', 'ignore', 'inherit'] });
    });
  } finally {
    rmSync(root, { recursive: true });
  }
}

function readRecord(path: string | undefined): Result[] {
  if (path === undefined || !existsSync(path)) return [];
  const lines = readFileSync(path, 'utf8').split('\n').filter(Boolean);
  return lines.map((line) => resultSchema.parse(JSON.parse(line)));
}

function describeResult(result: Result): string {
  const heading = `${result.commit.slice(0, 8)} ${result.subject}`;
  if (result.outcome === 'invalid') return `${heading}: skipped`;
  const evidence = result.expectation ? `; changed ${result.expectation}` : '';
  return `${heading}: ${describeAttempt(result)}${evidence}`;
}

export async function measureReplay(replay: Replay): Promise<Figure[]> {
  const { repository, count, skip, record } = replay;
  const commits = codeCommits(repository, skip + count).slice(skip);
  if (commits.length === 0) throw new Error(`${repository} has no code commits in that range.`);
  const recorded = readRecord(record);
  const results: Result[] = [];
  for (const commit of commits) {
    let result = recorded.find((earlier) => earlier.commit === commit);
    if (!result) {
      const subject = git(repository, 'log', '-1', '--format=%s', commit) || commit;
      const attempt = await attemptCommit(replay, commit, subject);
      result = { commit, subject, ...attempt, expectation: changedExpectation(repository, commit) };
      if (record) appendFileSync(record, `${JSON.stringify(result)}\n`);
      console.error(describeResult(result));
    }
    results.push(result);
  }
  return report(results);
}

function report(results: Result[]): Figure[] {
  const isSkipped = ({ outcome }: Result) => outcome === 'invalid';
  const isHeld = ({ outcome }: Result) => outcome === 'held' || outcome === 'refused';
  const hasChanged = ({ expectation }: Result) => expectation !== undefined;
  const isExpected = (result: Result) => isHeld(result) && hasChanged(result);
  const isFalseAlarm = (result: Result) => isHeld(result) && !hasChanged(result);
  const list = (isListed: (result: Result) => boolean) =>
    results.filter(isListed).map(describeResult);
  printList('Held, and changed what an old test expects', list(isExpected));
  printList('Held, and changed no such thing', list(isFalseAlarm));
  printList('Skipped, because their own checks fail here', list(isSkipped));
  const judged = results.filter((result) => !isSkipped(result));
  return [
    ...shareOf('Commits skipped', results, isSkipped),
    ...shareOf('Commits that changed what an old test expects', judged, hasChanged),
    ...shareOf('Commits held', judged, isHeld),
    ...shareOf('Held, having changed what an old test expects', judged, isExpected),
    ...shareOf('Held, without having changed that', judged, isFalseAlarm, {
      text: '< 3%',
      isMet: (share) => share < 0.03,
    }),
    ...extraTime('Extra time for a commit, against its checks', judged),
  ];
}
