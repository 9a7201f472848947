import * as z from 'zod';
import { listDecisions } from '../../core/decisions/api.ts';
import { evidence, taskStatus } from '../../core/tasks/api.ts';
import { addUp, readLedger, spending } from '../../delivery/costs/api.ts';
import type { Context } from '../../engine/context.ts';
import { DAY, isoTime } from '../../kernel/clock.ts';
import { clip, oneLine, plural } from '../../kernel/text.ts';
import { fromJson } from '../../store/json.ts';
import type { Reader } from '../../store/sql.ts';

const SHOWN = 20;
const FIRST = 3;

/** How long after the last landing its day is still what a returning person wants to hear of. */
const LONGEST_ABSENCE = 7 * DAY;

const workLine = z.object({
  task_id: z.string(),
  title: z.string(),
  status: taskStatus,
  landed_commit: z.string().nullable(),
  evidence,
  files: z.number().nullable().describe('How many it changed. Null if that was not recorded.'),
  notes: z.string().nullable().describe("The start of its worker's last words."),
  flags: z.array(z.string()).describe('What proof found.'),
  approved_by: z.string().nullable().describe('The person who approved this submission.'),
});
type WorkLine = z.output<typeof workLine>;

export const recap = z.object({
  since: z.string().describe('A day before the last landing, or before now if that is a week old.'),
  landed_total: z.number(),
  landed: z.array(workLine).describe('The latest first.'),
  flagged_total: z.number(),
  flagged: z
    .array(workLine)
    .describe('Work in review or just landed, that no person has approved.'),
  look_first: z.array(
    z.object({
      task_id: z.string().nullable(),
      decision_id: z.string().nullable(),
      why: z.string(),
      command: z.string(),
    }),
  ),
  spent: spending.describe('Since then, planning and reviews included.'),
});
export type Recap = z.output<typeof recap>;

/** What a person who was away needs to know. */
export async function readRecap(ctx: Context, now: number): Promise<Recap> {
  const { store } = ctx;
  const since = await startOfRecap(store, now);
  const landed = await landedSince(store, since);
  const inReview = await selectWork(store)
    .where('status', '=', 'in_review')
    .orderBy('seq')
    .execute();
  const flagged = [...landed, ...inReview.map(toLine)].filter(
    ({ flags, approved_by }) => flags.length > 0 && approved_by === null,
  );
  // Broken settings must not hide what happened, and status warns of them already.
  const settings = await ctx.settings().catch(() => undefined);
  return {
    since: isoTime(since),
    landed_total: landed.length,
    landed: landed.slice(0, SHOWN),
    flagged_total: flagged.length,
    flagged: flagged.slice(0, SHOWN),
    look_first: await lookFirst(ctx, landed, flagged),
    spent: addUp(await readLedger(store, { since }), settings?.cost.prices ?? {}),
  };
}

function landings({ db }: Reader) {
  return db.selectFrom('events').where('type', '=', 'task.landed');
}

async function startOfRecap(reader: Reader, now: number): Promise<number> {
  const last = await landings(reader)
    .select('at')
    .orderBy('id', 'desc')
    .limit(1)
    .executeTakeFirst();
  return (last && now - last.at < LONGEST_ABSENCE ? last.at : now) - DAY;
}

function selectWork({ db }: Reader) {
  return db
    .selectFrom('tasks')
    .leftJoin('submissions', 'submissions.id', 'tasks.submission_id')
    .select(['tasks.id', 'title', 'status', 'landed_commit', 'evidence', 'notes', 'files', 'proof'])
    .select(({ selectFrom }) =>
      selectFrom('verdicts')
        .select('reviewer')
        .whereRef('verdicts.task_id', '=', 'tasks.id')
        .whereRef('verdicts.submission_id', '=', 'tasks.submission_id')
        .where('verdict', '=', 'approve')
        .where('reviewer_kind', '=', 'person')
        .limit(1)
        .as('approved_by'),
    );
}
type WorkRow = Awaited<ReturnType<ReturnType<typeof selectWork>['execute']>>[number];

/** Work that was taken out again is left out, and work that landed twice is listed once. */
async function landedSince(reader: Reader, since: number): Promise<WorkLine[]> {
  const latest = landings(reader)
    .select(({ fn }) => ['task_id', fn.max('id').as('position')])
    .where('at', '>=', since)
    .groupBy('task_id');
  const rows = await selectWork(reader)
    .innerJoin(latest.as('landing'), 'landing.task_id', 'tasks.id')
    .where('landed_commit', 'is not', null)
    .orderBy('landing.position', 'desc')
    .execute();
  return rows.map(toLine);
}

function toLine({ id, title, notes, files, proof, ...row }: WorkRow): WorkLine {
  return {
    ...row,
    task_id: id,
    title: clip(title, 80),
    files: fromJson(files)?.length ?? null,
    notes: notes && clip(oneLine(notes), 160),
    flags: (fromJson(proof)?.flags ?? []).map(({ message }) => clip(oneLine(message), 200)),
  };
}

/** Doubtful code that is already on the branch comes before questions, which can wait unharmed. */
async function lookFirst(ctx: Context, landed: WorkLine[], flagged: WorkLine[]) {
  const { decisions } = await ctx.call(listDecisions, { limit: FIRST });
  const questions = decisions.map(({ decision_id, task_id, severity, summary, holds_up }) => {
    const stakes = holds_up > 1 ? ` (holds up ${plural(holds_up, 'task')})` : '';
    const why = `${clip(oneLine(summary), 160)}${stakes}`;
    return { severity, item: { task_id, decision_id, why, command: `baton inbox ${decision_id}` } };
  });
  const diffOf = ({ task_id }: WorkLine, why: string) => {
    return { task_id, decision_id: null, why, command: `baton diff ${task_id}` };
  };
  const doubtful = flagged
    .filter(({ landed_commit }) => landed_commit !== null)
    .sort((a, b) => b.flags.length - a.flags.length);
  const unchecked = landed.filter(
    (work) => work.evidence !== 'verified' && work.approved_by === null && !doubtful.includes(work),
  );
  return [
    ...questions.flatMap(({ severity, item }) => (severity === 'critical' ? item : [])),
    ...doubtful.map((work) =>
      diffOf(work, `Landed with ${plural(work.flags.length, 'flag')}: ${work.title}`),
    ),
    ...questions.flatMap(({ severity, item }) => (severity === 'critical' ? [] : item)),
    ...unchecked.map((work) =>
      diffOf(work, `Landed without passing checks of its own: ${work.title}`),
    ),
  ].slice(0, FIRST);
}
