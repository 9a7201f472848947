import { sql } from 'kysely';
import * as z from 'zod';
import { defineOperation } from '../../engine/operation.ts';
import { DAY, isoTime, MINUTE } from '../../kernel/clock.ts';
import { groupBy, sum } from '../../kernel/collections.ts';

const trendDay = z.object({
  day: z.string().describe('Such as 2030-01-31.'),
  verified: z.number(),
  reported: z.number(),
  none: z.number(),
  first_try: z.number().describe('Of all those, the tasks with no refusal and no failed run.'),
});

export const getTrends = defineOperation({
  name: 'get_trends',
  description: 'Completed tasks for each day, by evidence, and how many passed at the first try.',
  role: 'viewer',
  input: z.object({
    days: z.int().min(1).max(366).default(14).describe('How many days, ending with today.'),
    utc_offset_minutes: z.int().min(-840).max(840).default(0).describe('Where days begin.'),
  }),
  output: z.object({ days: z.array(trendDay).describe('Oldest first, with none left out.') }),
  async handler({ store }, { days, utc_offset_minutes }) {
    const offset = utc_offset_minutes * MINUTE;
    const first = Math.floor(((await store.now()) + offset) / DAY) - days + 1;
    // Counted from the log, as a retry by a person resets the counts that a task itself keeps.
    const stumbled = sql`select task_id from events
      where type in ('task.refused', 'task.run_failed') and task_id is not null`;
    const rows = await store.db
      .selectFrom('tasks')
      .select(({ fn }) => [
        sql<number>`(completed_at + ${sql.lit(offset)}) / ${sql.lit(DAY)}`.as('day'),
        'evidence',
        fn.countAll<number>().as('count'),
        sql<number>`sum(case when id in (${stumbled}) then 0 else 1 end)`.as('first_try'),
      ])
      .where('status', '=', 'complete')
      .where('completed_at', '>=', first * DAY - offset)
      // A task that was imported as complete was never tried here.
      .where('claim_id', 'is not', null)
      .groupBy(['day', 'evidence'])
      .execute();
    const byDay = groupBy(rows, (row) => row.day);
    return {
      days: Array.from({ length: days }, (_, index) => {
        const groups = byDay.get(first + index) ?? [];
        const count = (kind: string) => groups.find((row) => row.evidence === kind)?.count ?? 0;
        return {
          day: isoTime((first + index) * DAY).slice(0, 10),
          verified: count('verified'),
          reported: count('reported'),
          none: count('none'),
          first_try: sum(groups.map((row) => row.first_try)),
        };
      }),
    };
  },
});
