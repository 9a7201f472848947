import { sql } from 'kysely';
import { defineFeature, lazy } from '../../engine/feature.ts';
import { assertCauseRecorded, tickSmokeTest } from './follow-ups.ts';
import { deliverNotices, dropOldNotices, noticeLookups, rollbackBriefSections } from './notices.ts';

export const rollbacks = defineFeature({
  operations: {
    report_health: async () => (await import('./operations/report.ts')).reportHealth,
    request_rollback: async () => (await import('./operations/request.ts')).requestRollback,
    update_rollback: async () => (await import('./operations/update.ts')).updateRollback,
    get_rollback: async () => (await import('./operations/read.ts')).getRollback,
    list_rollbacks: async () => (await import('./operations/read.ts')).listRollbacks,
  },
  chores: [
    {
      // Due all the while that a rollback runs, as on one machine a death shows before the lease ends.
      due: (db) =>
        db.selectFrom('rollbacks').select('id').where('status', '=', sql.lit('in_progress')),
      run: lazy(async () => (await import('./execution.ts')).escalateInterruptedRollback),
    },
    dropOldNotices,
  ],
  reactions: {
    async 'decision.resolved'(tx, event) {
      const { applyApproval } = await import('./proposals.ts');
      const { applyAnswerOnFailure } = await import('./lifecycle.ts');
      await applyApproval(tx, event);
      await applyAnswerOnFailure(tx, event);
    },
    'task.completed': tickSmokeTest,
  },
  effects: {
    'rollback.started': lazy(async () => (await import('./execution.ts')).carryOut),
    'rollback.ended': lazy(async () => (await import('./communication.ts')).communicateEnding),
    'rollback.updated': lazy(async () => (await import('./communication.ts')).documentFindings),
  },
  async aroundCall(ctx, call, next) {
    await deliverNotices(ctx, call);
    return next();
  },
  guardCompletion: (ctx, work) => assertCauseRecorded(ctx.store, work),
  lookups: { call: noticeLookups, brief: noticeLookups },
  briefSections: (_ctx, _subject, reader) => rollbackBriefSections(reader),
});
