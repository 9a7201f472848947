import * as z from 'zod';
import { defineOperation } from '../../../engine/operation.ts';
import { byKey, byOffset, pageArguments, pageFields, readPage } from '../../../engine/paging.ts';
import { fromJson } from '../../../store/json.ts';
import { runId } from '../fields.ts';
import { chooseRunOrLatest, liveRuns } from '../records.ts';
import { lineView, runView, summaryView, viewLine, viewRun } from '../views.ts';

export const listRuns = defineOperation({
  name: 'list_runs',
  description:
    'List the runs of every machine on this queue: those that are going on, then the past ones, newest first.',
  role: 'viewer',
  input: z.object({
    live: z.boolean().optional().describe('Only the runs that are going on; if false, the others.'),
    ...pageArguments,
  }),
  output: z.object({ runs: z.array(runView), ...pageFields }),
  async handler(ctx, { live, ...page }) {
    // No run has the number 0, and an empty list is not valid SQL.
    const numbers = [0, ...(await liveRuns(ctx)).map(({ number }) => number)];
    const query = ctx.store.db
      .selectFrom('runs')
      .selectAll()
      .$if(live !== undefined, (all) => all.where('number', live ? 'in' : 'not in', numbers))
      .orderBy((eb) => eb('number', 'in', numbers), 'desc')
      .orderBy('number', 'desc');
    const { items, ...rest } = await readPage(ctx, page, byOffset(query), (run) =>
      viewRun(ctx, run),
    );
    return { runs: items, ...rest };
  },
});

export const getRun = defineOperation({
  name: 'get_run',
  description: 'Show one run: its workers, what it printed and, once it has ended, its summary.',
  role: 'viewer',
  input: z.object({
    run_id: runId
      .optional()
      .describe("A run's id or number. Default: the one that is going on, else the latest."),
    after_line: z
      .int()
      .min(0)
      .optional()
      .describe('The lines after this one, oldest first. Default: all lines, newest first.'),
    ...pageArguments,
  }),
  output: runView.extend({
    goal: z.string().nullable(),
    summary: summaryView.nullable(),
    lines: z.array(lineView),
    ...pageFields,
  }),
  async handler(ctx, { run_id, after_line, ...page }) {
    const run = await chooseRunOrLatest(ctx, run_id);
    const { goal } = fromJson(run.request);
    const query = ctx.store.db
      .selectFrom('run_lines')
      .selectAll()
      .where('run_id', '=', run.id)
      .where('number', '>', after_line ?? 0);
    const listing = byKey(query, 'number', after_line === undefined ? 'desc' : 'asc');
    const { items, ...rest } = await readPage(ctx, page, listing, viewLine);
    return {
      ...(await viewRun(ctx, run)),
      goal: typeof goal === 'string' ? goal : null,
      summary: summaryView.nullable().parse(fromJson(run.summary)),
      lines: items,
      ...rest,
    };
  },
});
