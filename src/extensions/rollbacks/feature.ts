import { defineFeature } from '../../engine/feature.ts';
import { communicateEnding, documentFindings } from './communication.ts';
import { carryOut, escalateInterruptedRollback } from './execution.ts';
import { assertCauseRecorded, tickSmokeTest } from './follow-ups.ts';
import { applyAnswerOnFailure } from './lifecycle.ts';
import { deliverNotices, dropOldNotices, rollbackBriefSections } from './notices.ts';
import { getRollback, listRollbacks } from './operations/read.ts';
import { reportHealth } from './operations/report.ts';
import { requestRollback } from './operations/request.ts';
import { updateRollback } from './operations/update.ts';
import { applyApproval } from './proposals.ts';

export const rollbacks = defineFeature({
  operations: [reportHealth, requestRollback, updateRollback, getRollback, listRollbacks],
  chores: [escalateInterruptedRollback, dropOldNotices],
  reactions: {
    async 'decision.resolved'(tx, event) {
      await applyApproval(tx, event);
      await applyAnswerOnFailure(tx, event);
    },
    'task.completed': tickSmokeTest,
  },
  effects: {
    'rollback.started': carryOut,
    'rollback.ended': communicateEnding,
    'rollback.updated': documentFindings,
  },
  async aroundCall(ctx, call, next) {
    await deliverNotices(ctx, call);
    return next();
  },
  guardCompletion: (ctx, work) => assertCauseRecorded(ctx.store, work),
  briefSections: rollbackBriefSections,
});
