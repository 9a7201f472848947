import type { Context } from '../../engine/context.ts';
import { defineFeature, lazy } from '../../engine/feature.ts';
import { logsOwedOn, oweLog } from './logs/records.ts';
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
  operations: {
    get_session_log: async () => (await import('./operations/tiers.ts')).getSessionLog,
    lint_logs: async () => (await import('./operations/tiers.ts')).lintLogs,
    prune_handoffs: async () => (await import('./operations/tiers.ts')).pruneHandoffs,
    get_dashboard: async () => (await import('./operations/tiers.ts')).getDashboard,
    write_dashboard: async () => (await import('./operations/tiers.ts')).writeDashboard,
    undo_migration: async () => (await import('./operations/tiers.ts')).undoMigration,
    check_budget: async () => (await import('./operations/enforcement.ts')).checkBudget,
    guard_dashboard: async () => (await import('./operations/enforcement.ts')).guardDashboard,
    run_merge_driver: async () => (await import('./operations/enforcement.ts')).runMergeDriver,
    write_workflow: async () => (await import('./operations/enforcement.ts')).writeWorkflow,
  },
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
  briefSections: lazy(
    async () => (await import('./branches/brief-sections.ts')).branchBriefSections,
  ),
});
