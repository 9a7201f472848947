import {
  type DraftView,
  describeProjection,
  describeSize,
  faultsOf,
} from '../../extensions/goals/api.ts';
import { clip, listSome, oneLine, plural } from '../../kernel/text.ts';
import { spendingText } from './run-view.ts';
import { facts, lines, paragraphs, prose, section, style, table } from './terminal.ts';

const GOAL_LENGTH = 300;

export function draftHeading({ title }: DraftView): string {
  return style.bold(`Draft plan: ${oneLine(title)}`);
}

/** A draft as it stands now, with any edits since its planner wrote it. */
export function draftText(draft: DraftView): string {
  const hasTasks = draft.tasks.length > 0;
  const problems = draft.state === 'waiting' ? faultsOf(draft) : draft.problems;
  return paragraphs(
    facts([
      ['Plan', draft.plan_id],
      ['Goal', clip(oneLine(draft.goal), GOAL_LENGTH)],
      ['Sent back with', draft.comments.at(-1)],
      ['Size', hasTasks && describeSize(draft)],
      ['Projected cost', hasTasks && describeProjection(draft)],
      ['Planning used', spendingText(draft.spent)],
    ]),
    prose(draft.description),
    hasTasks && taskTable(draft),
    section('Problems', lines(...problems.map((problem) => style.yellow(oneLine(problem))))),
    style.dim(nextStep(draft)),
  );
}

function taskTable({ tasks }: DraftView): string {
  const rows = tasks.map((task, index) => [
    task.wave === tasks[index - 1]?.wave ? '' : task.wave,
    task.task_id,
    task.kind,
    task.title,
    listSome(task.after, 4),
    task.accept.length > 0 ? plural(task.accept.length, 'file') : '',
    { text: listSome(task.scope, 4), style: style.dim },
  ]);
  const shrinking = (title: string) => ({ title, shrinks: true });
  return table(
    ['WAVE', 'ID', 'KIND', shrinking('TITLE'), shrinking('AFTER'), 'TESTS', shrinking('SCOPE')],
    rows,
  );
}

function nextStep({ state, plan_id, decision_id: id }: DraftView): string {
  if (state === 'stuck') return `Planning failed: see \`baton inbox ${id}\`.`;
  if (state !== 'waiting') return 'A planner is at work on it, or `baton run` will start one.';
  return lines(
    `Read it whole with \`baton export --plan ${plan_id}\`. Change it with \`baton edit\`, \`add\` and \`cancel\`.`,
    `Start it with \`baton approve ${id}\`, or send it back with \`baton revise ${id} TEXT\`.`,
  );
}
