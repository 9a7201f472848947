import * as z from 'zod';
import { defineOperation } from '../../../engine/operation.ts';
import { pageArguments, pageFields, readCursor, takePage } from '../../../engine/replies.ts';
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
  async handler(ctx, { limit, cursor }) {
    const [before = Number.MAX_SAFE_INTEGER] = readCursor(cursor);
    const rows = await rollbacksIn(ctx.store)
      .where('seq', '<', before)
      .limit(limit + 1)
      .execute();
    const { total } = await ctx.store.db
      .selectFrom('rollbacks')
      .select(({ fn }) => fn.countAll<number>().as('total'))
      .executeTakeFirstOrThrow();
    const project = await projectName(ctx);
    const views = rows.map((row) => notificationOf(row, project));
    const page = takePage(ctx, views, limit, (_view, index) => rows[index]?.seq ?? 0);
    return { total, rollbacks: page.items, next_cursor: page.next_cursor };
  },
});
