import type { Context } from '../../engine/context.ts';
import type { BriefSection, BriefSubject } from '../../engine/feature.ts';
import { DAY } from '../../kernel/clock.ts';
import { clip, oneLine } from '../../kernel/text.ts';
import { fromJson } from '../../store/json.ts';
import type { DecisionRow } from '../../store/schema/decisions.ts';
import type { TaskRow } from '../../store/schema/queue.ts';
import { compiled, type Lookup, type Reader } from '../../store/sql.ts';
import { describeOutcome, viewDecision } from '../inbox/api.ts';

/** An answer that belongs to no task has no particular reader, so for a while everybody gets it. */
const GENERAL_ANSWERS = { period: 3 * DAY, most: 3 };

const answersFor = compiled((db, { taskId, since }: { taskId: string | null; since: number }) =>
  db
    .selectFrom('decisions')
    .selectAll()
    .where((row) =>
      row.or([
        row('task_id', '=', taskId),
        row.and([row('task_id', 'is', null), row('resolved_at', '>', since)]),
      ]),
    )
    .orderBy('resolved_at', 'desc'),
);

const clarificationsFor = compiled((db, { id }: { id: string }) =>
  db
    .selectFrom('clarifications')
    .innerJoin('tasks', 'tasks.id', 'clarifications.task_id')
    .leftJoin('claims', 'claims.id', 'tasks.claim_id')
    .select(['tasks.id', 'title', 'status', 'notes', 'report', 'result_commit'])
    .where('requesting_task_id', '=', id)
    .orderBy('tasks.seq', 'desc'),
);

async function answersWanted(ctx: Context, { task, claim }: BriefSubject) {
  const since = (claim?.started_at ?? (await ctx.store.now())) - GENERAL_ANSWERS.period;
  return { taskId: task?.id ?? null, since };
}

export async function answerLookups(ctx: Context, subject: BriefSubject): Promise<Lookup[]> {
  const { task, claim } = subject;
  if (!task || !claim) return [];
  return [answersFor.lookup(await answersWanted(ctx, subject)), clarificationsFor.lookup(task)];
}

/** The answers to what was asked about this task, the latest first. */
export async function answerSections(ctx: Context, subject: BriefSubject, reader: Reader) {
  const { task } = subject;
  const found = await answersFor(reader, await answersWanted(ctx, subject));
  const answered = found.filter(({ status }) => status === 'resolved');
  // A verdict on the task's work has a section of its own.
  const own = answered.filter(({ task_id, kind }) => task_id !== null && kind !== 'review');
  const general = answered.filter(({ task_id, kind }) => task_id === null && kind === 'escalation');
  const sections: BriefSection[] = [
    { topic: 'answers', title: 'Decided for this task', body: listAnswers(own), source: SOURCE },
    ...(task ? await clarificationSections(reader, task) : []),
    {
      topic: 'notes',
      title: 'Decided lately',
      body: listAnswers(general.slice(0, GENERAL_ANSWERS.most)),
      source: SOURCE,
    },
  ];
  return sections.filter(({ body }) => body !== '');
}

const SOURCE = '`baton inbox --closed`';

function listAnswers(decisions: DecisionRow[]): string {
  const items = decisions.map((decision) => {
    const outcome = oneLine(describeOutcome(viewDecision(decision)));
    return `- ${decision.id}: ${clip(oneLine(decision.summary), 200)}\n  ${outcome}`;
  });
  return items.join('\n');
}

async function clarificationSections(reader: Reader, task: TaskRow): Promise<BriefSection[]> {
  return (await clarificationsFor(reader, task)).map((clarification) => {
    const { id, title, status, notes, report, result_commit } = clarification;
    const output = fromJson(report)?.output;
    const answer = [
      notes,
      output !== undefined && `Output: ${JSON.stringify(output)}`,
      result_commit && `Its changes: \`git show ${result_commit}\``,
    ];
    const body =
      status === 'complete'
        ? answer.filter(Boolean).join('\n') || 'It is complete, and left no notes. See the spec.'
        : `It is ${status}, so there is no answer.`;
    return {
      topic: 'answers',
      title: `Clarification ${id}: ${title}`,
      body,
      source: `get_task ${id}`,
    };
  });
}
