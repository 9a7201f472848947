import { rejectDecision } from '../../../core/decisions/api.ts';
import { getReview, listReviews, reviseWork } from '../../../delivery/review/api.ts';
import { codeOf, invalidArgument } from '../../../kernel/errors.ts';
import { oneLine, plural, printable } from '../../../kernel/text.ts';
import { getDiff } from '../../../views/board/api.ts';
import { type CommandSpec, operationCommand } from '../command.ts';
import { reviewText, waitingText } from '../review-text.ts';
import type { Shell } from '../shell.ts';
import { lines, paragraphs, style, table } from '../terminal.ts';
import { moreItems } from './browse.ts';

export const review: CommandSpec = {
  name: 'review',
  summary:
    'List the work that waits for review, or show one submission with its proof and verdicts.',
  examples: ['baton review', 'baton review TASK-007'],
  configure(command) {
    command.argument('[id]', "Show this task's latest submission in full.");
    command.option('--submission <id>', 'Show this earlier submission of the task instead.');
    command.option('--plan <plan>', 'List only the tasks of this plan.');
    command.option('--limit <count>', 'The most tasks to list. Default: 50.');
    command.option('--cursor <cursor>', 'Where the previous page ended.');
  },
  async run(shell, command) {
    const [task_id]: (string | undefined)[] = command.processedArgs;
    const { submission, plan, limit, cursor } = command.opts();
    if (task_id !== undefined) {
      const one = await shell.call(getReview, { task_id, submission_id: submission });
      return shell.show(one, () => reviewText(one));
    }
    const page = await shell.call(listReviews, { plan_id: plan, limit, cursor });
    const [first] = page.reviews;
    shell.show(page, () =>
      first
        ? paragraphs(
            waitingText(page.reviews, page.now),
            moreItems(page.reviews.length, page),
            style.dim(`The riskiest is first. Read it with \`baton review ${first.task_id}\`.`),
          )
        : 'No work waits for review.',
    );
  },
};

const LINE_STYLES: Record<string, typeof style.red> = {
  '+': style.green,
  '-': style.red,
  '@': style.cyan,
};

function patchText(path: string, patch: string): string {
  const header = lines(
    `--- ${patch.startsWith('@@ -0,0 ') ? '/dev/null' : `a/${path}`}`,
    `+++ ${/^@@ \S+ \+0,0 /.test(patch) ? '/dev/null' : `b/${path}`}`,
  );
  const body = printable(patch)
    .split('\n')
    .map((line) => LINE_STYLES[line[0] ?? '']?.(line) ?? line);
  return lines(style.bold(header), body.join('\n'));
}

export const diff = operationCommand<typeof getDiff, { stat?: boolean }>({
  name: 'diff',
  examples: ['baton diff TASK-007', 'baton diff 7 --stat'],
  operation: getDiff,
  arguments: { '<id>': 'task_id' },
  flags: { '--submission <id>': 'submission_id', '--since <submission>': 'since' },
  extraFlags: { '--stat': 'List the files with their counts of lines, and no patch.' },
  render({ commit, base, files }, { stat }) {
    if (commit === null) return 'The task has no saved change.';
    if (files.length === 0) return 'Nothing differs.';
    if (stat) {
      const rows = files.map(({ path, added, removed }) => [
        path,
        { text: `+${added}`, style: style.green },
        { text: `-${removed}`, style: style.red },
      ]);
      return table([{}, { align: 'right' }, { align: 'right' }], rows);
    }
    const whole = base
      ? `git diff ${base.slice(0, 12)} ${commit.slice(0, 12)}`
      : `git show ${commit}`;
    const parts = files.map(({ path, patch, cut }) =>
      lines(
        patch && patchText(oneLine(path), patch),
        cut && style.yellow(`${oneLine(path)} is too long to show whole. See \`${whole}\`.`),
        !patch && !cut && style.dim(`${oneLine(path)} has changed, and has no text to show.`),
      ),
    );
    return lines(...parts);
  },
});

/** `src/a.js:12`, or a file alone. A column or the end of a range, as editors copy them, is dropped. */
function parsePlace(at: string): { path: string; line?: number } {
  const [, path = at, line] = /^(.+?):(\d+)(?:[:-]\d+)?:?$/.exec(at.trim()) ?? [];
  if (line !== undefined && Number(line) === 0)
    throw invalidArgument('--at', 'lines count from 1.');
  return line === undefined ? { path } : { path, line: Number(line) };
}

export const revise: CommandSpec = {
  name: 'revise',
  summary: 'Send a draft plan back with a comment, or work that is in review, complete or landed.',
  examples: [
    'baton revise TASK-007 "An empty cart throws"',
    'baton revise 7 "Round down" --at src/cart.js:12',
    'baton revise 7 "Round down" --at src/cart.js:12 "Test that" --at test/cart.test.js',
  ],
  configure(command) {
    command.argument('<id>', "A task's id or its number, or a draft plan or its decision.");
    command.argument(
      '<text...>',
      'What to change. With several --at, one text for each, in order.',
    );
    command.option(
      '--at <file:line>',
      'The line of the work that the text is about, from the top of the repository. Repeatable.',
      (place, earlier: string[] = []) => [...earlier, place],
    );
    command.option('--submission <id>', 'Refuse if this is no longer the latest submission.');
  },
  async run(shell, command) {
    const [task_id, texts] = command.processedArgs as [string, string[]];
    const { at = [], submission } = command.opts<{ at?: string[]; submission?: string }>();
    const bodies = at.length > 1 ? texts : [texts.join(' ')];
    if (at.length > 1 && at.length !== texts.length) {
      const counts = `${plural(at.length, 'place')} and ${plural(texts.length, 'text')}`;
      throw invalidArgument('--at', `there are ${counts}. Give each place one text, in quotes.`);
    }
    const result = await shell
      .call(reviseWork, {
        task_id,
        submission_id: submission,
        summary: at.length === 0 ? bodies[0] : undefined,
        comments: at.map((place, index) => ({ ...parsePlace(place), body: bodies[index] ?? '' })),
      })
      .catch(async (error: unknown) => {
        const mayBeDraft = codeOf(error) === 'TASK_NOT_FOUND' && at.length === 0;
        if (!mayBeDraft || !(await sendDraftBack(shell, task_id, texts.join(' ')))) throw error;
      });
    if (!result) return;
    shell.show(result, () => `${style.bold(result.task_id)} is sent back. ${result.message}`);
  },
};

/** False if the name is no plan's or decision's either. */
async function sendDraftBack(shell: Shell, decision_id: string, reason: string): Promise<boolean> {
  try {
    const decision = await shell.call(rejectDecision, { decision_id, reason });
    const next = decision.kind === 'plan' ? ' A waiting run, or the next one, plans it again.' : '';
    shell.show(decision, () => `${style.bold(decision.decision_id)} is sent back.${next}`);
    return true;
  } catch (error) {
    if (codeOf(error) === 'DECISION_NOT_FOUND') return false;
    throw error;
  }
}
