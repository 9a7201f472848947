import { isFinished } from '../../../core/lifecycle.ts';
import { cancelTask, createTasks, escalateTask } from '../../../core/tasks/api.ts';
import type { Tx } from '../../../engine/context.ts';
import { blocks, fenced, inlineCode } from '../../../kernel/markdown.ts';
import { listSome } from '../../../kernel/text.ts';
import type { TaskRow } from '../../../store/schema/queue.ts';
import type { Reader } from '../../../store/sql.ts';
import type { TrialFailure } from '../judging.ts';
import {
  LISTED_CONFLICTS,
  MOST_STALLS,
  originalOf,
  type Repair,
  repairKey,
  repairOf,
} from '../repairs.ts';
import type { UpstreamTip } from './merge.ts';

/** Where another repair names the task that it is to land, this kind names two branches. */
function repairSubject(name: string, into: string): string {
  return `follow:${name}:${into}`;
}

/** What the task is to merge, if it repairs the merge of a followed branch, or such a repair. */
export async function upstreamOf(reader: Reader, task: TaskRow): Promise<UpstreamTip | undefined> {
  const repair = repairOf(await originalOf(reader, task));
  const name = repair && /^follow:([^:]+):/.exec(repair.repairs)?.[1];
  return repair && name ? { name, commit: repair.commit } : undefined;
}

/** What such a repair is for, in words for its commit. */
export function purposeOf(repair: TaskRow, { name, commit }: UpstreamTip): string {
  const conflicts = repairOf(repair)?.conflicts ?? [];
  const trouble =
    conflicts.length > 0 ? `had conflicts in ${listSome(conflicts)}` : 'did not pass the checks';
  return `Bring in ${name} at ${commit.slice(0, 12)}. The automatic merge ${trouble}.`;
}

export function latestUpstreamRepair(reader: Reader, name: string, into: string) {
  return reader.db
    .selectFrom('tasks')
    .selectAll()
    .where('external_id', '=', repairKey(repairSubject(name, into)))
    .orderBy('seq', 'desc')
    .limit(1)
    .executeTakeFirst();
}

export function awaitsLanding({ status, result_commit, landed_commit }: TaskRow): boolean {
  return status === 'complete' && result_commit !== null && landed_commit === null;
}

interface FailedMerge extends UpstreamTip, TrialFailure {
  into: string;
  tip: string;
}

/** Returns the id of the task that is to make the merge, which may have been queued before. */
export async function ensureUpstreamRepair(tx: Tx, failed: FailedMerge): Promise<string> {
  const { name, commit, into, tip, reason, output } = failed;
  const latest = await latestUpstreamRepair(tx, name, into);
  if (latest && (!isFinished(latest) || awaitsLanding(latest))) return latest.id;
  const previous = latest && repairOf(latest);
  const stalls = previous?.commit === commit ? previous.stalls + 1 : 0;
  const conflicts = failed.conflicts.slice(0, LISTED_CONFLICTS);
  const repairs = repairSubject(name, into);
  const goal = conflicts.length > 0 ? 'Resolve every conflict' : 'Make the checks pass';
  const [id = ''] = await createTasks(tx, [
    {
      title: `Merge ${name} into ${into}`,
      description: blocks(
        `${inlineCode(name)} has moved, and it ${reason}. ${goal}, and keep what both sides set out to do.`,
        `\`baton run\` starts you with both sides merged. Otherwise, start from ${inlineCode(into)} ` +
          `and run \`git merge ${commit}\`.`,
        output && fenced(output),
        `\`git log ${tip.slice(0, 12)}..${commit.slice(0, 12)}\` shows what is new there.`,
      ),
      type: 'repair',
      priority: 'critical',
      context: { repairs, commit, tip, conflicts, stalls } satisfies Repair,
      external_id: repairKey(repairs),
    },
  ]);
  if (stalls >= MOST_STALLS) {
    const message = `after repeated repairs, ${name} still ${reason}.`;
    await escalateTask(tx, id, { code: 'LANDING_STALLED', message, recoverable: false });
  }
  return id;
}

/** For a merge that has succeeded by itself after all. */
export async function cancelUpstreamRepair(tx: Tx, name: string, into: string): Promise<void> {
  const latest = await latestUpstreamRepair(tx, name, into);
  if (!latest || isFinished(latest)) return;
  await cancelTask(tx, latest, `${name} has been merged without it.`, new Map());
}
