import * as z from 'zod';
import { flakyCheckView, listFlakyChecks } from '../../core/checks/api.ts';
import { requirePlan } from '../../core/tasks/api.ts';
import { name } from '../../engine/fields.ts';
import { defineOperation } from '../../engine/operation.ts';
import { pageArguments, pageFields, readPage } from '../../engine/paging.ts';
import { SECOND } from '../../kernel/clock.ts';
import { groupBy, sum, unique } from '../../kernel/collections.ts';
import { type Counts, SESSION_STATES, type SessionRow } from '../../store/schema/sessions.ts';
import {
  COUNTERS,
  countsByPlan,
  durationOf,
  sumCounts,
  tabulate,
  unobservedIn,
} from './counters.ts';
import { closeOrphanedSessions } from './liveness.ts';
import { type ClaimProof, proofByClaim } from './proof-by-claim.ts';
import { nameOf, sessionsOfPlan } from './records.ts';

const figures = z.object({
  sessions: z.number(),
  abandoned: z.number(),
  duration_seconds: z.number().describe('Of the sessions as a whole.'),
  ...tabulate(COUNTERS, () => z.number().nullable().describe('Null if it was never observed.')),
  steps_verified: z.number(),
  steps_proven: z
    .number()
    .describe('Finished with no flags, and with a test that fails without the change.'),
  steps_flagged: z
    .number()
    .describe('Tries in which proof raised a flag, whether or not it was then mended.'),
  first_tries: z.number().describe('Tasks that got their first verdict here.'),
  first_try_pass_rate: z.number().nullable().describe('From 0 to 1; null with no first tries.'),
  refused_completions: z.number(),
  discrepancies: z.number(),
});
export type Figures = z.output<typeof figures>;

const statsRow = z.object({
  id: z.string().nullable().describe('The session, worker or plan. Null for work in no plan.'),
  name: z.string().describe("The session's worker, or the plan's title."),
  agent_type: z.string().optional(),
  state: z.enum(SESSION_STATES).optional(),
  ...figures.shape,
});
export type StatsRow = z.output<typeof statsRow>;

/** What one session counted for one plan. */
interface Share {
  session: SessionRow;
  planId: string;
  counts: Counts;
  proofs: ClaimProof[];
}

function figuresOf(shares: Share[], now: number): Figures {
  const sessions = unique(shares.map(({ session }) => session));
  const counts = sumCounts(shares.map((share) => share.counts));
  const proofs = shares.flatMap((share) => share.proofs);
  const blindSpots = sessions.map(unobservedIn);
  return {
    sessions: sessions.length,
    abandoned: sessions.filter(({ state }) => state === 'abandoned').length,
    duration_seconds: Math.round(sum(sessions.map((one) => durationOf(one, now))) / SECOND),
    ...tabulate(COUNTERS, (counter) => {
      const isUnseen = sessions.length > 0 && blindSpots.every((spots) => spots.includes(counter));
      return isUnseen && counts[counter] === 0 ? null : counts[counter];
    }),
    steps_verified: counts.steps_verified,
    steps_proven: proofs.filter(({ level }) => level === 'proven').length,
    steps_flagged: proofs.filter(({ wasFlagged }) => wasFlagged).length,
    first_tries: counts.first_tries,
    first_try_pass_rate: counts.first_tries ? counts.first_try_passes / counts.first_tries : null,
    refused_completions: counts.refused_completions,
    discrepancies: counts.discrepancies,
  };
}

const GROUPINGS = {
  session: ({ session }: Share) => session.id,
  worker: ({ session }: Share) => nameOf(session),
  plan: ({ planId }: Share) => planId,
};

export const getStats = defineOperation({
  name: 'get_stats',
  description:
    'What agents did, how often they passed at the first try, and where they misreported.',
  role: 'viewer',
  input: z.object({
    by: z.enum(['session', 'worker', 'plan']).default('session').describe('What each row is.'),
    plan_id: name.optional().describe('Only work on this plan, by id or title.'),
    worker: name.optional().describe('Only work by this worker.'),
    ...pageArguments,
  }),
  output: z.object({
    by: z.string(),
    ...pageFields,
    rows: z.array(statsRow),
    totals: figures,
    flaky_checks: z
      .array(flakyCheckView)
      .describe('Checks that both failed and passed on the same files. No filter applies to them.'),
  }),
  async handler(ctx, { by, plan_id, worker, ...page }) {
    await closeOrphanedSessions(ctx);
    const { store } = ctx;
    const plan = plan_id === undefined ? undefined : await requirePlan(store, plan_id);
    const query = plan ? sessionsOfPlan(store, plan.id) : store.db.selectFrom('sessions');
    const proofs = groupBy(
      await proofByClaim(store),
      (one) => `${one.sessionId} ${one.planId ?? ''}`,
    );
    const shares = (await query.selectAll().orderBy('seq', 'desc').execute())
      .filter((session) => worker === undefined || nameOf(session) === worker)
      .flatMap((session) =>
        Object.entries(countsByPlan(session)).map(([planId, counts]) => ({
          session,
          planId,
          counts,
          proofs: proofs.get(`${session.id} ${planId}`) ?? [],
        })),
      )
      .filter(({ planId }) => !plan || planId === plan.id);

    const plans = await store.db.selectFrom('plans').select(['id', 'title']).execute();
    const titles = new Map(plans.map(({ id, title }) => [id, title]));
    const label = (id: string, session?: SessionRow) => {
      if (by === 'plan') return { id: id || null, name: titles.get(id) ?? 'No plan' };
      if (by === 'worker' || !session) return { id, name: id };
      return { id, name: nameOf(session), agent_type: session.agent_type, state: session.state };
    };

    const now = await store.now();
    const groups = [...groupBy(shares, GROUPINGS[by])];
    const { total, items, next_cursor } = await readPage(ctx, page, groups, ([id, group]) => ({
      ...label(id, group[0]?.session),
      ...figuresOf(group, now),
    }));
    const flaky_checks = await listFlakyChecks(store, now);
    return { by, total, rows: items, totals: figuresOf(shares, now), flaky_checks, next_cursor };
  },
});
