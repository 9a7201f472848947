import type { Context, Tx } from '../../engine/context.ts';
import { head } from '../../kernel/text.ts';
import { readWorktreeState } from '../../repo/worktree-state.ts';
import type { Baseline } from '../../store/schema/queue.ts';
import type { SessionRow } from '../../store/schema/sessions.ts';
import type { Reader } from '../../store/sql.ts';
import { runnerSessions } from './attribution.ts';
import { briefSession } from './brief.ts';
import { endSession } from './ending.ts';
import { countFileUse, type FileUse } from './file-use.ts';
import { openSession, ownedByHooks, resumeSession } from './lifecycle.ts';
import { countCall, countIfRetry, noteFailedCall, patchSession } from './records.ts';

/** One conversation of a coding client, under the client's own id for it. */
export interface Conversation {
  client: string;
  key: string;
  /**
   * The conversation's worktree. Any process may relay a hook's event, so the caller's own worktree
   * cannot be used.
   */
  worktree: string;
}

/** One use of a client's own tool. */
export interface ToolUse extends FileUse {
  tool: string;
  /** What tells one use of the tool from another. To repeat one that failed is a retry. */
  action?: string | undefined;
  failed?: boolean | undefined;
}

/** The conversation's open sessions come first, and the latest of those. */
async function latestOf(reader: Reader, key: string): Promise<SessionRow | undefined> {
  const query = reader.db.selectFrom('sessions').selectAll().where('client_key', '=', key);
  const sessions = await query.orderBy('seq', 'desc').execute();
  return sessions.find(({ state }) => state === 'open') ?? sessions[0];
}

export async function findClientSession(reader: Reader, key: string) {
  const session = await latestOf(reader, key);
  return session?.state === 'open' ? session : undefined;
}

/**
 * Finds or resumes the conversation's session. Failing that, it uses the one that a runner opened
 * for the agent, or opens one.
 */
export async function ensureClientSession(tx: Tx, conversation: Conversation, baseline?: Baseline) {
  const { client, key, worktree } = conversation;
  const known = await latestOf(tx, key);
  const isClosed = known !== undefined && known.state !== 'open';
  const own = isClosed ? await resumeSession(tx, known.id, ownedByHooks) : known;
  const [lent] = await runnerSessions(tx, tx.ctx.workspace.host, worktree);
  const session = own?.state === 'open' ? own : lent;
  if (!session) return openSession(tx, { origin: 'hook', conversation, baseline });
  if (session.client === client && session.client_key === key) return session;
  return patchSession(tx, session.id, { client, client_key: key });
}

/** Opens the conversation's session, or finds it again after a restart or a compaction. */
export async function startClientSession(ctx: Context, conversation: Conversation) {
  const baseline = await readWorktreeState(conversation.worktree);
  const session = await ctx.write((tx) => ensureClientSession(tx, conversation, baseline));
  return { session, brief: await briefSession(ctx, session) };
}

/** Counts what an agent did with its own tools, as Baton's tools are counted. */
export async function countToolUse(tx: Tx, sessionId: string, use: ToolUse): Promise<void> {
  const call = head(`client ${use.tool} ${use.action ?? ''}`, 200);
  await countCall(tx, sessionId);
  await countIfRetry(tx, sessionId, call);
  if (use.failed) await noteFailedCall(tx, sessionId, call);
  await countFileUse(tx, sessionId, use.failed ? { observes: use.observes } : use);
}

/** A runner ends the sessions of the agents that it started, once it has settled their tasks. */
export async function endClientSession(ctx: Context, key: string): Promise<void> {
  const session = await findClientSession(ctx.store, key);
  if (!session || session.origin === 'runner') return;
  await endSession(ctx, session.id, { cause: 'disconnected' });
}
