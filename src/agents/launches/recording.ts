import { findTask } from '../../core/tasks/api.ts';
import type { Context, Tx } from '../../engine/context.ts';
import { thisProcess, whileRenewing } from '../../engine/leases.ts';
import { SECOND } from '../../kernel/clock.ts';
import { messageOf } from '../../kernel/errors.ts';
import { randomId } from '../../kernel/ids.ts';
import { maskSecrets } from '../../kernel/secrets.ts';
import { clip, oneLine } from '../../kernel/text.ts';
import type { LaunchRow } from '../../store/schema/launches.ts';
import { patchLaunch } from './records.ts';
import { bytesOnDisk, deleteOldOutput } from './retention.ts';
import { transcriptFolder } from './transcript-files.ts';
import { TranscriptWriter } from './transcript-writer.ts';

declare module '../../engine/events.ts' {
  interface EventData {
    'launch.started': Pick<LaunchRow, 'role' | 'worker_id'> & { launch_id: string };
    'launch.ended': { launch_id: string; summary: string };
  }
}

const LEASE = 40 * SECOND;

export type LaunchDraft = Pick<
  LaunchRow,
  | 'run_id'
  | 'role'
  | 'task_id'
  | 'plan_id'
  | 'claim_id'
  | 'worker_id'
  | 'vendor'
  | 'worktree'
  | 'log'
  | 'is_resumed'
>;

/** A launch in progress. Its runner fills this in, and it is stored as the lease is renewed. */
export interface Recording {
  readonly id: string;
  readonly transcript: TranscriptWriter;
  activity: string | null;
  conversation: string | null;
  conversationCost: number | null;
  outcome: string;
}

/** Keeps the record and the transcript of a launch for as long as the work runs. */
export async function recordLaunch<T>(
  ctx: Context,
  draft: LaunchDraft,
  work: (recording: Recording) => Promise<T>,
): Promise<T> {
  await ctx.attempt("Deleting agents' old output", () => deleteOldOutput(ctx));
  const id = randomId('launch');
  await ctx.write((tx) => insertLaunch(tx, id, draft));
  const recording: Recording = {
    id,
    transcript: new TranscriptWriter(transcriptFolder(ctx, id), (problem) => ctx.warn(problem)),
    activity: null,
    conversation: null,
    conversationCost: null,
    outcome: 'It ended.',
  };
  const renew = async (tx: Tx, expires_at: number) => {
    await patchLaunch(tx, id, { ...progressOf(recording), expires_at });
    return true;
  };
  try {
    const lease = { what: 'Recording a launch', duration: LEASE, renew };
    return await whileRenewing(ctx, lease, () => work(recording));
  } catch (error) {
    recording.outcome = ctx.signal.aborted ? 'The run was stopped.' : messageOf(error);
    throw error;
  } finally {
    recording.transcript.close();
    await ctx.attempt('Recording the end of a launch', () => endLaunch(ctx, draft, recording));
  }
}

async function insertLaunch(tx: Tx, id: string, draft: LaunchDraft): Promise<void> {
  const place = { ...thisProcess(tx.ctx), state_dir: tx.ctx.repository.stateDir };
  const times = { started_at: tx.now, expires_at: tx.now + LEASE };
  await tx.db
    .insertInto('launches')
    .values({ ...draft, ...place, ...times, id, kept_bytes: 0 })
    .execute();
  const data = { launch_id: id, role: draft.role, worker_id: draft.worker_id };
  await tx.emit({ type: 'launch.started', task: await taskOf(tx, draft), data });
}

function endLaunch(ctx: Context, draft: LaunchDraft, recording: Recording): Promise<void> {
  const { id } = recording;
  const outcome = safeLine(recording.outcome);
  const kept_bytes = bytesOnDisk(ctx, { id, log: draft.log });
  return ctx.write(async (tx) => {
    await patchLaunch(tx, id, { ...progressOf(recording), outcome, kept_bytes, ended_at: tx.now });
    const data = { launch_id: id, summary: outcome };
    await tx.emit({ type: 'launch.ended', task: await taskOf(tx, draft), data });
  });
}

async function taskOf(tx: Tx, { task_id }: LaunchDraft) {
  return task_id === null ? undefined : findTask(tx, task_id);
}

function progressOf({ activity, conversation, conversationCost }: Recording): Partial<LaunchRow> {
  return {
    activity: activity && safeLine(activity),
    conversation,
    conversation_cost_usd: conversationCost,
  };
}

/** The database is shared with other machines, and goes into backups. */
function safeLine(text: string): string {
  return clip(oneLine(maskSecrets(text)), 500);
}
