import type { Context } from '../../engine/context.ts';
import { defineFeature } from '../../engine/feature.ts';
import { branchBriefSections } from './branches/brief-sections.ts';
import { logsOwedOn, oweLog } from './logs/records.ts';
import {
  checkBudget,
  guardDashboard,
  runMergeDriver,
  writeWorkflow,
} from './operations/enforcement.ts';
import {
  getDashboard,
  getSessionLog,
  lintLogs,
  pruneHandoffs,
  undoMigration,
  writeDashboard,
} from './operations/tiers.ts';
import { mayChangeFiles, noteReadingCall } from './reading-calls.ts';

/** A log that could not be written as its session ended is written when the next one starts or ends. */
async function writeOwedLogs(ctx: Context): Promise<void> {
  if (!mayChangeFiles(ctx)) return;
  for (const owed of await logsOwedOn(ctx.store, { host: ctx.workspace.host })) {
    const { writeLog } = await import('./logs/writing.ts');
    await ctx.attempt(`Writing the log of ${owed.session_id}`, () => writeLog(ctx, owed));
  }
}

export const journal = defineFeature({
  operations: [
    getSessionLog,
    lintLogs,
    pruneHandoffs,
    getDashboard,
    writeDashboard,
    undoMigration,
    checkBudget,
    guardDashboard,
    runMergeDriver,
    writeWorkflow,
  ],
  aroundCall: noteReadingCall,
  reactions: { 'session.ended': oweLog },
  effects: {
    'session.started': writeOwedLogs,
    'session.ended': writeOwedLogs,
    async 'handoff.accepted'(ctx, { data }) {
      const { writeBranchHandoff } = await import('./branches/writing.ts');
      await ctx.attempt('Writing the branch handoff', () =>
        writeBranchHandoff(ctx, data.handoff_id),
      );
    },
  },
  briefSections: branchBriefSections,
});
