import { findCallersClaim, findTask, heldClaims } from '../../core/tasks/api.ts';
import { perCaller } from '../../engine/caller.ts';
import type { Context, Tx } from '../../engine/context.ts';
import type { BriefSection, Call, Chore } from '../../engine/feature.ts';
import { DAY } from '../../kernel/clock.ts';
import { randomId } from '../../kernel/ids.ts';
import { bullets } from '../../kernel/markdown.ts';
import { clip } from '../../kernel/text.ts';
import { fromJson, toJson } from '../../store/json.ts';
import type { ClaimRow } from '../../store/schema/queue.ts';
import { type RollbackNoticeRow, type RollbackRow, routeOf } from '../../store/schema/rollbacks.ts';
import { compiled, type Db, type Reader } from '../../store/sql.ts';
import { causeOf } from './records.ts';

/** The table is empty but for the day after a rollback, so every call can afford to look. */
const currentNotices = compiled((db) =>
  db.selectFrom('rollback_notices').selectAll().orderBy('expires_at'),
);

export const noticeLookups = () => [currentNotices.lookup({})];

/** The notices that a connection knows of; undefined until its first call. */
const memory = perCaller((): { known?: Set<string> } => ({}));

/** Leaves word for the agents at work. Baton cannot interrupt them, so it waits for their calls. */
export async function postNotice(tx: Tx, rollback: RollbackRow, state: string): Promise<void> {
  const message =
    `Rollback ${rollback.id} (${routeOf(rollback)}) ${state}. Cause: ${clip(causeOf(rollback), 200)} ` +
    `Do not deploy ${rollback.from_version}, and check whether your task depends on it.`;
  const unread_by = toJson<string[]>((await heldClaims(tx)).map(({ id }) => id));
  await tx.db.deleteFrom('rollback_notices').where('rollback_id', '=', rollback.id).execute();
  const notice = { id: randomId('notice'), rollback_id: rollback.id, message, unread_by };
  await tx.db
    .insertInto('rollback_notices')
    .values({ ...notice, expires_at: tx.now + DAY })
    .execute();
}

/**
 * Tells each agent once. A connection that was open at the time hears by itself. A shell or an HTTP
 * client connects anew for each call, and is known by the claim that it holds.
 */
export async function deliverNotices(ctx: Context, call: Call): Promise<void> {
  const notices = await currentNotices(ctx.preflight, {});
  const remembered = memory(ctx.caller);
  const { known } = remembered;
  remembered.known = new Set(notices.map(({ id }) => id));
  for (const notice of notices) {
    const answers = await markRead(ctx, call, notice);
    const wasConnected = ctx.caller.role === 'agent' && known !== undefined;
    const isNews = (wasConnected || answers.includes('perhaps')) && !known?.has(notice.id);
    if (isNews || answers.includes('yes')) ctx.warn(notice.message);
  }
}

/** For each claim that had not read the notice, whether it is the caller's. Ended ones are dropped. */
async function markRead(ctx: Context, call: Call, notice: RollbackNoticeRow) {
  const unread = fromJson(notice.unread_by);
  if (unread.length === 0 || ctx.caller.role === 'viewer') return [];
  const held = (await heldClaims(ctx.store)).filter(({ id }) => unread.includes(id));
  const answers = await Promise.all(held.map((claim) => isCallers(ctx, call, claim)));
  const others = held.filter((_claim, index) => answers[index] !== 'yes').map(({ id }) => id);
  if (others.length === unread.length) return answers;
  await ctx.write(async (tx) => {
    const current = (await currentNotices(tx, {})).find(({ id }) => id === notice.id);
    const left = (current ? fromJson(current.unread_by) : []).filter((id) => others.includes(id));
    const update = tx.db.updateTable('rollback_notices').set({ unread_by: toJson<string[]>(left) });
    await update.where('id', '=', notice.id).execute();
  });
  return answers;
}

async function isCallers(ctx: Context, call: Call, claim: ClaimRow) {
  if (ctx.caller.isStrangerTo(claim.token_id)) return 'no';
  const { claimId, taskId, workerId: worker_id } = call.identity;
  if (claimId === claim.id) return 'yes';
  // The runner's own calls reach no model; the agent that it launched makes its own.
  if (ctx.caller.holder === 'runner' || claimId) return 'no';
  const task = await findTask(ctx.store, claim.task_id);
  if (!task || (await findCallersClaim(ctx, task, { worker_id }))?.id !== claim.id) return 'no';
  // A shell is known only by its place, where a person's `baton inbox` must not use up the notice.
  const isAnonymous = claim.holder === 'shell' && !worker_id && ctx.caller.tokenId === null;
  return isAnonymous && taskId !== task.id ? 'perhaps' : 'yes';
}

/** For whoever starts work after the notice was posted. */
export async function rollbackBriefSections(reader: Reader): Promise<BriefSection[]> {
  const notices = await currentNotices(reader, {});
  if (notices.length === 0) return [];
  const body = bullets(notices.map(({ message }) => message));
  return [{ topic: 'answers', title: 'Rollbacks in the last day', body, source: 'baton rollback' }];
}

function oldNotices(db: Db, now: number) {
  return db.selectFrom('rollback_notices').select('id').where('expires_at', '<=', now);
}

export const dropOldNotices: Chore = {
  due: oldNotices,
  run: (ctx) =>
    ctx.write(async ({ db, now }) => {
      await db.deleteFrom('rollback_notices').where('id', 'in', oldNotices(db, now)).execute();
    }),
};
