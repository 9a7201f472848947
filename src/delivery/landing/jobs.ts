import { type SqlBool, sql } from 'kysely';
import type { Context, Tx } from '../../engine/context.ts';
import type { DomainEvent } from '../../engine/events.ts';
import type { Call, Reply } from '../../engine/feature.ts';
import { thisProcess } from '../../engine/leases.ts';
import { type JobRow, OPEN_JOB } from '../../store/schema/runner.ts';
import { compiled, type Lookup, type Reader } from '../../store/sql.ts';

const IS_OPEN = sql.raw<SqlBool>(OPEN_JOB);

export function isInThisClone(ctx: Context, job: JobRow): boolean {
  return job.host === ctx.workspace.host && job.clone === ctx.repository.commonDir;
}

/** The jobs of every runner that are still running, or whose work has yet to land. */
export function openJobs(reader: Reader): Promise<JobRow[]> {
  return reader.db.selectFrom('jobs').selectAll().where(IS_OPEN).orderBy('started_at').execute();
}

const selectByTask = compiled((db, { taskId }: { taskId: string }) =>
  db.selectFrom('jobs').selectAll().where('task_id', '=', taskId).orderBy('started_at', 'desc'),
);

/** The latest first. */
export function jobsOn(reader: Reader, taskId: string): Promise<JobRow[]> {
  return selectByTask(reader, { taskId });
}

export async function patchJob(tx: Tx, job: JobRow, changes: Partial<JobRow>): Promise<JobRow> {
  await tx.db.updateTable('jobs').set(changes).where('claim_id', '=', job.claim_id).execute();
  return { ...job, ...changes };
}

/** For when the task lands, or is reopened and so will have other work to land. */
export async function closeDeliveredJobs(tx: Tx, { task }: DomainEvent): Promise<void> {
  if (!task) return;
  await tx.db
    .updateTable('jobs')
    .set({ state: 'closed' })
    .where('task_id', '=', task.id)
    .where('state', '=', 'delivered')
    .execute();
}

const endedJobsIn = compiled((db, { host, worktree }: { host: string; worktree: string }) =>
  db
    .selectFrom('jobs')
    .innerJoin('claims', 'claims.id', 'jobs.claim_id')
    .select('jobs.task_id')
    .where(IS_OPEN)
    .where('jobs.worktree', '=', worktree)
    .where('jobs.host', '=', host)
    .where('jobs.state', '=', 'running')
    .where('claims.state', '<>', 'held'),
);

/** Where the call is asking for a task from, if it is, and is local. */
function askerOf({ workspace, worktree }: Context, { operation }: Call) {
  const isAsking = operation.name === 'dequeue_task' && worktree !== null;
  return isAsking ? { host: workspace.host, worktree } : undefined;
}

export function endedJobLookups(ctx: Context, call: Call): Lookup[] {
  const asker = askerOf(ctx, call);
  return asker ? [endedJobsIn.lookup(asker)] : [];
}

/**
 * Agents are taught to ask for the next task after each one. One that a runner launched must stop
 * instead, or it would do that task on this one's branch.
 */
export async function withholdFurtherTasks(ctx: Context, call: Call, next: () => Promise<Reply>) {
  const asker = askerOf(ctx, call);
  const [job] = asker ? await endedJobsIn(ctx.preflight, asker) : [];
  if (!job) return next();
  const reason = `You were started for ${job.task_id} alone, and your turn on it is over. Stop now.`;
  return { task_id: null, reason, remaining: 0 };
}

export async function insertJob(tx: Tx, job: JobRow): Promise<void> {
  await tx.db.insertInto('jobs').values(job).execute();
}

/** Makes this process the runner of a dead runner's job. Undefined if another was quicker. */
export function adoptJob(tx: Tx, job: JobRow): Promise<JobRow | undefined> {
  return tx.db
    .updateTable('jobs')
    .set(thisProcess(tx.ctx))
    .where('claim_id', '=', job.claim_id)
    .where('pid', '=', job.pid)
    .where('state', '=', 'running')
    .returningAll()
    .executeTakeFirst();
}
