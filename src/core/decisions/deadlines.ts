import type { Tx } from '../../engine/context.ts';
import type { Chore } from '../../engine/feature.ts';
import type { DecisionRow } from '../../store/schema/decisions.ts';
import type { Db } from '../../store/sql.ts';
import { promoteDecision, resolveDecision } from '../inbox/api.ts';

function overdue(db: Db, now: number) {
  return db
    .selectFrom('decisions')
    .selectAll()
    .where('status', '=', 'open')
    .where((row) => row.or([row('auto_resolve_at', '<=', now), row('rises_at', '<=', now)]));
}

/** Applies default options, and hands unanswered L1s to a person. */
export const settleOverdueDecisions: Chore = {
  due: overdue,
  async run(ctx) {
    for (const { id } of await overdue(ctx.store.db, await ctx.store.now()).execute()) {
      await ctx.attempt(`Settling ${id}`, () =>
        ctx.write(async (tx) => {
          // Another process that saw it fall due may have been first.
          const decision = await overdue(tx.db, tx.now).where('id', '=', id).executeTakeFirst();
          if (decision) await applyDeadline(tx, decision);
        }),
      );
    }
  },
};

function applyDeadline(tx: Tx, decision: DecisionRow): Promise<void> {
  const { auto_resolve_at, default_option } = decision;
  if (auto_resolve_at === null || auto_resolve_at > tx.now) return promoteDecision(tx, decision);
  return resolveDecision(tx, decision, { option: default_option, answer: null, automatic: true });
}
