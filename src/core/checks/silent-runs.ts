import type { Chore } from '../../engine/feature.ts';
import type { Db } from '../../store/sql.ts';
import { closeRun, IS_UNFINISHED } from './records.ts';

function silentRuns(db: Db, now: number) {
  return db
    .selectFrom('check_runs')
    .select('id')
    .where(IS_UNFINISHED)
    .where('expires_at', '<=', now);
}

export const closeSilentRuns: Chore = {
  due: silentRuns,
  run: (ctx) =>
    ctx.write(async (tx) => {
      for (const { id } of await silentRuns(tx.db, tx.now).execute()) {
        await closeRun(tx, id, { state: 'interrupted' });
      }
    }),
};
