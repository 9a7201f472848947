import {
  cleanUp,
  describeFollowed,
  type Followed,
  hasLanded,
  type Landing,
  landWork,
} from '../../../delivery/landing/api.ts';
import { operationCommand } from '../command.ts';
import { noticeLines, reviewAdvice } from '../landing-text.ts';
import { type Cell, lines, paragraphs, prose, style, table } from '../terminal.ts';

export const INTEGRATION_FLAGS = {
  '--into <branch>': 'into',
  '--from <commit>': 'from',
  '--remote <remote>': 'remote',
} as const;

function landingLine(landing: Landing, branch: string): string {
  const { outcome, commit, reason, repair_id } = landing;
  const text = {
    landed: style.green(`landed as ${commit?.slice(0, 7)}`),
    contained: style.green(`is in ${branch} already`),
    ready: 'would be tried',
    waiting: style.yellow(prose(`${reason}`)),
    refused: style.red(prose(`${reason}`)),
    failed: style.red(prose(`${reason}; ${repair_id} will repair that`)),
  };
  return `${style.bold(landing.task_id)} ${text[outcome]}`;
}

function followedLine(followed: Followed): string {
  const paint = followed.outcome === 'merged' ? style.green : style.red;
  return paint(prose(describeFollowed(followed)));
}

export const land = operationCommand({
  name: 'land',
  summary: 'Merge complete tasks into the integration branch, each only if the result passes.',
  examples: ['baton land', 'baton land TASK-004 --into release/next'],
  operation: landWork,
  arguments: { '[ids...]': 'task_ids' },
  flags: {
    '--plan <plan>': 'plan_id',
    ...INTEGRATION_FLAGS,
    '--force': 'force',
    '--dry-run': 'dry_run',
  },
  render({ branch, landings, followed, merge, cautions, after_merge }) {
    // Each task that was taken out has its own line among the landings.
    const notices = { cautions, removals: [], after_merge, merge };
    const hasMoved = [...landings, ...followed].some(
      ({ outcome }) => outcome === 'landed' || outcome === 'merged',
    );
    return paragraphs(
      landings.length === 0 && 'There is no complete work to land.',
      lines(
        ...followed.map(followedLine),
        ...landings.map((landing) => landingLine(landing, branch)),
      ),
      noticeLines(notices),
      hasMoved && reviewAdvice(branch, notices),
    );
  },
  isNo: ({ landings, followed }) =>
    followed.at(-1)?.outcome === 'failed' ||
    landings.some((one) => !hasLanded(one) && one.outcome !== 'ready'),
});

export const clean = operationCommand({
  name: 'clean',
  examples: ['baton clean', 'baton clean TASK-004 --force'],
  operation: cleanUp,
  arguments: { '[ids...]': 'task_ids' },
  flags: { '--force': 'force', '--dry-run': 'dry_run' },
  render({ dry_run, worktrees }) {
    if (worktrees.length === 0) return 'There is nothing to remove.';
    const gone = { text: dry_run ? 'would go' : 'removed', style: style.green };
    const rows = worktrees.map(({ task_id, worktree, removed, reason }): Cell[] => [
      task_id,
      removed ? gone : { text: 'kept', style: style.yellow },
      worktree,
      reason,
    ]);
    return paragraphs(
      table([{}, {}, {}, {}], rows),
      lines(
        ...worktrees.flatMap(({ task_id, saved_in }) =>
          saved_in.map((place) => `The work of ${task_id} is saved in ${place}`),
        ),
      ),
      worktrees.some(({ removed }) => !removed) &&
        'With --force, unmerged work is saved under refs/baton/kept/ and removed too.',
    );
  },
});
