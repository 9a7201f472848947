import * as z from 'zod';
import { isoTime } from '../../kernel/clock.ts';
import { unique } from '../../kernel/collections.ts';
import { type BatonError, missing, refused } from '../../kernel/errors.ts';
import { clip, listSome, oneLine } from '../../kernel/text.ts';
import { fromJson } from '../../store/json.ts';
import type { TaskRow } from '../../store/schema/queue.ts';
import type { VerdictRow } from '../../store/schema/reviews.ts';
import type { Reader } from '../../store/sql.ts';
import { type Round, workOf } from './rounds.ts';

const edit = z.object({
  asked: z.object({ version: z.number(), terms: z.array(z.string()) }).optional(),
});

/** Which of the task's terms have been edited since it had this version. */
export async function editsSince(reader: Reader, task: TaskRow, version: number) {
  if (version >= task.asked_version) return [];
  const events = await reader.db
    .selectFrom('events')
    .select('data')
    .where('task_id', '=', task.id)
    .where('type', '=', 'task.edited')
    .orderBy('id')
    .execute();
  const terms = events.flatMap(({ data }) => {
    const { asked } = edit.parse(fromJson(data));
    return asked && asked.version > version ? asked.terms : [];
  });
  // The version decides. The log only says what changed, and may have been pruned.
  return terms.length > 0 ? unique(terms) : ['wording'];
}

export async function assertUnedited(reader: Reader, task: TaskRow, since: number, advice: string) {
  const fields = await editsSince(reader, task, since);
  if (fields.length === 0) return;
  throw refused(
    'SUBMISSION_CHANGED',
    `${task.id} has been edited since: its ${listSome(fields)} changed. ${advice}`,
    { task_id: task.id, fields, task_version: task.version },
  );
}

export function requireRound(task: TaskRow, rounds: Round[], submissionId: string): Round {
  const round = rounds.find(({ submission }) => submission?.id === submissionId);
  if (round) return round;
  const message = `submission_id: ${task.id} has no submission "${submissionId}" that passed its checks.`;
  throw missing('SUBMISSION_NOT_FOUND', message, { field: 'submission_id' });
}

/** Refuses a verdict on a round that a later one has replaced. */
export function superseded(task: TaskRow, seen: Round, latest: Round): BatonError {
  const { commit, files } = workOf(latest);
  const code = commit ? `${commit.slice(0, 12)}, which changes ${listSome(files)}` : 'no change';
  const last = seen.verdicts.at(-1);
  const sentences = [
    `That verdict is on round ${seen.number} of ${task.id}, which has changed since.`,
    last && describeVerdict(last),
    `${latest.claim.worker_id} then submitted ${code}. See \`baton review ${task.id}\`.`,
  ];
  return refused('SUBMISSION_CHANGED', sentences.filter(Boolean).join(' '), {
    task_id: task.id,
    submission_id: latest.submission?.id ?? null,
  });
}

/** The first verdict stands, and whoever comes second is shown it. */
export function alreadyJudged(task: TaskRow, first: VerdictRow, advice = 'That stands.') {
  const message = `${task.id} has had its verdict. ${describeVerdict(first)} ${advice}`;
  return refused('ALREADY_DECIDED', message, { task_id: task.id, verdict: first.verdict });
}

export function describeVerdict({ reviewer, verdict, summary, at }: VerdictRow): string {
  const deed = verdict === 'approve' ? 'approved it' : 'asked for changes';
  const words = summary ? `: "${clip(oneLine(summary), 300)}"` : '.';
  return `${reviewer} ${deed} at ${isoTime(at)}${words}`;
}
