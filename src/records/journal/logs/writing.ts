import { existsSync } from 'node:fs';
import type { Context } from '../../../engine/context.ts';
import type { SessionLogRow } from '../../../store/schema/handoffs.ts';
import { writeNextSessionNotes } from '../branches/writing.ts';
import { writeIn } from '../files.ts';
import { accountForLog, type LogAccount } from './account.ts';
import { settleLog } from './records.ts';
import { logPathFor, logText } from './text.ts';

/** A session that was resumed and has ended again replaces its earlier log. */
export async function writeLog(ctx: Context, owed: SessionLogRow): Promise<void> {
  const log = await accountForLog(ctx.store, owed.session_id);
  const { worktree } = log;
  const isWanted = (await ctx.settings()).journal.session_logs && !isBlank(log);
  let { path } = owed;
  // A worktree that has been removed must not come back as a folder with one file in it.
  if (worktree !== null && existsSync(worktree) && log.state !== 'open') {
    if (isWanted) {
      path ??= logPathFor(log);
      writeIn(worktree, path, logText(log));
    }
    await writeNextSessionNotes(ctx, worktree, log);
  }
  await ctx.write((tx) => settleLog(tx, owed.session_id, path), 'shared');
}

/** Every conversation with a client is a session, also one that only answered a question. */
function isBlank(log: LogAccount): boolean {
  const traces = log.handoff_stats.files_modified + log.tasks.length + log.files_changed.length;
  return log.origin === 'hook' && traces === 0 && !log.summary && !log.notes;
}
