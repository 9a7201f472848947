import * as z from 'zod';
import { defineOperation } from '../../../engine/operation.ts';
import { byKey, pageArguments, pageFields, readPage } from '../../../engine/paging.ts';
import { rollbackId } from '../fields.ts';
import { requireRollback, rollbacksIn } from '../records.ts';
import {
  notification,
  notificationOf,
  projectName,
  rollbackRecord,
  viewRollback,
} from '../views.ts';

export const getRollback = defineOperation({
  name: 'get_rollback',
  description: "A rollback's notification, stages, checklist, commands and follow-up tasks.",
  role: 'viewer',
  input: z.object({ rollback_id: rollbackId }),
  output: rollbackRecord,
  handler: async (ctx, { rollback_id }) =>
    viewRollback(ctx, await requireRollback(ctx.store, rollback_id)),
});

export const listRollbacks = defineOperation({
  name: 'list_rollbacks',
  description: 'List the rollbacks, the latest first.',
  role: 'viewer',
  input: z.object(pageArguments),
  output: z.object({ ...pageFields, rollbacks: z.array(notification) }),
  async handler(ctx, page) {
    const project = await projectName(ctx);
    const rollbacks = byKey(rollbacksIn(ctx.store), 'seq', 'desc');
    const { total, items, next_cursor } = await readPage(ctx, page, rollbacks, (row) =>
      notificationOf(row, project),
    );
    return { total, rollbacks: items, next_cursor };
  },
});
