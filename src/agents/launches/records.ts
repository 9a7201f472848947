import type { Context, Tx } from '../../engine/context.ts';
import { hasDied } from '../../engine/leases.ts';
import { missing } from '../../kernel/errors.ts';
import type { LaunchRow } from '../../store/schema/launches.ts';
import { compiled, type Reader } from '../../store/sql.ts';

export const LAUNCH_STATES = ['running', 'ended', 'died'] as const;

export function stateOfLaunch(ctx: Context, launch: LaunchRow, now: number) {
  if (launch.ended_at !== null) return 'ended';
  return launch.expires_at <= now || hasDied(ctx, launch) ? 'died' : 'running';
}

/** Whether its files are in the clone that this process serves. */
export function isLocal(ctx: Context, launch: LaunchRow): boolean {
  return launch.host === ctx.workspace.host && launch.state_dir === ctx.repository.stateDir;
}

export function selectLaunches(reader: Reader) {
  return reader.db.selectFrom('launches').selectAll();
}

export async function requireLaunch(reader: Reader, id: string): Promise<LaunchRow> {
  const launch = await selectLaunches(reader).where('id', '=', id).executeTakeFirst();
  if (launch) return launch;
  const message = `launch_id: there is no launch "${id}". list_launches lists them.`;
  throw missing('LAUNCH_NOT_FOUND', message, { field: 'launch_id' });
}

/** The oldest first. */
export function launchesOfRun(reader: Reader, runId: string): Promise<LaunchRow[]> {
  return selectLaunches(reader).where('run_id', '=', runId).orderBy('seq').execute();
}

export function lastWorkerLaunch(reader: Reader, taskId: string): Promise<LaunchRow | undefined> {
  return selectLaunches(reader)
    .where('task_id', '=', taskId)
    .where('role', '=', 'worker')
    .orderBy('seq', 'desc')
    .limit(1)
    .executeTakeFirst();
}

export async function runningLaunches(ctx: Context): Promise<LaunchRow[]> {
  const open = await selectLaunches(ctx.store).where('ended_at', 'is', null).execute();
  const now = await ctx.store.now();
  return open.filter((launch) => stateOfLaunch(ctx, launch, now) === 'running');
}

export async function patchLaunch(tx: Tx, id: string, changes: Partial<LaunchRow>): Promise<void> {
  await tx.db.updateTable('launches').set(changes).where('id', '=', id).execute();
}

const selectOrders = compiled((db, { id }: { id: string }) =>
  db
    .selectFrom('launches')
    .select((launch) => [
      'stopped_by',
      launch
        .selectFrom('messages')
        .select(({ fn }) => fn.max('messages.id').as('id'))
        .whereRef('messages.task_id', '=', 'launches.task_id')
        .where('delivered_at', 'is', null)
        .as('latest_message'),
    ])
    .where('id', '=', id),
);

/** What people want of a running launch: who has stopped it, and the latest message that waits. */
export async function readOrders(reader: Reader, id: string) {
  return (await selectOrders(reader, { id }))[0] ?? { stopped_by: null, latest_message: null };
}
