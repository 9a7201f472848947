import { existsSync } from 'node:fs';
import { digestOf, pointsOf, requireHandoff } from '../../../agents/handoffs/api.ts';
import { claimsOf } from '../../../agents/sessions/api.ts';
import type { Context } from '../../../engine/context.ts';
import { sum } from '../../../kernel/collections.ts';
import { blocks, maskedText } from '../../../kernel/markdown.ts';
import { countTokens } from '../../../kernel/tokens.ts';
import { currentBranch } from '../../../repo/repository.ts';
import type { HandoffRow } from '../../../store/schema/handoffs.ts';
import { BUDGETS } from '../enforcement/budget.ts';
import { markdownIn, readIn, removeIn, writeIn } from '../files.ts';
import type { LogAccount } from '../logs/account.ts';
import { type ScaledWriter, writeWithin } from '../scaled-writer.ts';
import { fileName, fileNameOf, folderOf, OWN_NAME } from './folder.ts';

/** A third of the budget, so that a branch always has room for its last three. */
const ONE_FILE = BUDGETS.branch / 3;

export async function writeBranchHandoff(ctx: Context, handoffId: string): Promise<void> {
  const handoff = await requireHandoff(ctx.store, handoffId);
  const worktree = await worktreeOf(ctx, handoff);
  if (worktree === null) return;
  const digest = digestOf(handoff);
  await addToBranch(ctx, worktree, fileNameOf(handoff), (writer) =>
    blocks(
      `# ${maskedText(handoff.agent, 60)} to ${maskedText(handoff.next_agent, 60)} (${handoff.status})`,
      `Next: ${writer.words(handoff.next_action, 1200)}`,
      digest.summary !== handoff.next_action &&
        digest.summary &&
        writer.quote(digest.summary, 2000),
      digest.notes && writer.quote(digest.notes, 2000),
      writer.list(pointsOf(digest), 30, (point) => writer.words(point, 400)),
    ),
  );
}

/** Notes for the next session serve as a handoff to whoever comes to the branch next. */
export async function writeNextSessionNotes(ctx: Context, worktree: string, log: LogAccount) {
  const { partingNotes, summary, ended_at } = log;
  if (partingNotes === undefined || ended_at === null) return;
  const name = fileName(Date.parse(ended_at), 'notes', log.session_id);
  await addToBranch(ctx, worktree, name, (writer) =>
    blocks(
      `# Notes from ${maskedText(log.agent_type, 60)}`,
      `Next: ${writer.words(partingNotes, 3000)}`,
      summary && writer.quote(summary, 2000),
    ),
  );
}

/**
 * Prefers the worktree of the agent's last claim, because a server keeps its starting folder when
 * its agent moves to another worktree.
 */
async function worktreeOf(ctx: Context, { session_id }: HandoffRow): Promise<string | null> {
  if (ctx.worktree === null || ctx.worktree !== ctx.caller.worktree) return ctx.worktree;
  if (session_id === null || ctx.caller.holder === 'shell') return ctx.worktree;
  const claimed = (await claimsOf(ctx.store, session_id)).at(-1)?.worktree;
  return claimed && existsSync(claimed) ? claimed : ctx.worktree;
}

/** Each handoff is a new file that never changes, so no two sides of a merge edit the same one. */
async function addToBranch(
  ctx: Context,
  root: string,
  name: string,
  write: (writer: ScaledWriter) => string,
) {
  const { settings, defaultBranch } = await ctx.workspace.settingsInForce();
  const branch = await currentBranch(root);
  if (!settings.journal.branch_handoffs || !branch || branch === defaultBranch.name) return;
  const folder = folderOf(branch);
  writeIn(root, folder + name, writeWithin(ONE_FILE, write));

  const files = markdownIn(root, folder).map((path) => ({
    path,
    tokens: countTokens(readIn(root, path) ?? ''),
  }));
  let excess = sum(files.map(({ tokens }) => tokens)) - BUDGETS.branch;
  for (const { path, tokens } of files) {
    if (excess <= 0 || !OWN_NAME.test(path) || path === folder + name) continue;
    removeIn(root, path);
    excess -= tokens;
  }
  if (excess > 0) {
    ctx.warn(
      `${folder} is over its budget of ${BUDGETS.branch} tokens. Shorten your own files there.`,
    );
  }
}
