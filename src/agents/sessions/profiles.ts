import { requirePlan } from '../../core/tasks/api.ts';
import type { Context, Tx } from '../../engine/context.ts';
import type { DomainEvent } from '../../engine/events.ts';
import { isoTime } from '../../kernel/clock.ts';
import { fromJson, toJson } from '../../store/json.ts';
import type { DifficultyProfile, HandoffStats } from '../../store/schema/session-shapes.ts';
import type { Reader } from '../../store/sql.ts';
import { storeMemory } from '../knowledge/api.ts';
import { countThisCall } from './calls.ts';
import { countsByPlan, durationOf, sumCounts, toStats, unobservedInAll } from './counters.ts';
import { groupBlockers } from './lessons.ts';
import { sessionsOfPlan } from './records.ts';

function complexityOf(stats: HandoffStats, sessions: number): number {
  const raw = stats.blockers_hit * 3 + stats.scope_escalations * 2 + stats.tool_retries;
  return sessions === 0 ? 0 : raw / sessions;
}

/** The ratios are multiplied out, so that no rounding can tip a value that is on its threshold. */
function skillGaps(stats: HandoffStats, sessions: number, blockerPatterns: number): string[] {
  const gaps = [
    stats.unsolicited_context_reads > 5 * sessions && 'Initial context bundles insufficient',
    blockerPatterns >= 2 && 'Domain knowledge or tooling gaps',
    stats.tool_call_count > 0 &&
      stats.tool_retries * 10 > stats.tool_call_count &&
      'Error handling pattern improvements needed',
    stats.scope_escalations > 0 && 'Task decomposition refinement needed',
  ];
  return gaps.filter((gap) => gap !== false);
}

/** Archiving a plan again, after it was reopened, replaces its profile. */
export async function profilePlan(tx: Tx, { data }: DomainEvent<'plan.archived'>): Promise<void> {
  const { plan_id } = data;
  await countThisCall(tx);
  const sessions = await sessionsOfPlan(tx, plan_id).selectAll().execute();
  const counts = sumCounts(sessions.flatMap((session) => countsByPlan(session)[plan_id] ?? []));
  const longest = sessions.reduce((most, one) => Math.max(most, durationOf(one, tx.now)), 0);
  const stats = toStats(counts, longest);
  const blockers = tx.db.selectFrom('blockers').selectAll().where('plan_id', '=', plan_id);
  const patterns = groupBlockers(await blockers.orderBy('id').execute());
  const profile: DifficultyProfile = {
    plan_id,
    total_sessions: sessions.length,
    aggregated_stats: stats,
    unobserved: unobservedInAll(sessions),
    complexity_score: complexityOf(stats, sessions.length),
    common_blockers: patterns.flatMap(([first]) => first?.notes ?? []),
    skill_gaps_identified: skillGaps(stats, sessions.length, patterns.length),
    created_at: isoTime(tx.now),
  };
  const stored = { created_at: tx.now, profile: toJson<DifficultyProfile>(profile) };
  await tx.db
    .insertInto('difficulty_profiles')
    .values({ plan_id, ...stored })
    .onConflict((conflict) => conflict.column('plan_id').doUpdateSet(stored))
    .execute();
}

export async function findProfile(reader: Reader, planId: string) {
  const profiles = reader.db.selectFrom('difficulty_profiles').select('profile');
  const row = await profiles.where('plan_id', '=', planId).executeTakeFirst();
  return fromJson(row?.profile ?? null);
}

/** Puts the profile among the memories, where it travels with the repository. */
export async function publishProfile(ctx: Context, { data }: DomainEvent<'plan.archived'>) {
  const plan = await requirePlan(ctx.store, data.plan_id);
  // A draft that was dropped had no work to learn from.
  if (plan.is_draft) return;
  await storeMemory(ctx, {
    slug: `difficulty-profile-${plan.id}`,
    title: `Difficulty profile: ${plan.title}`,
    content: JSON.stringify(await findProfile(ctx.store, plan.id), null, 2),
    category: 'difficulty-profile',
    tags: ['metrics', 'plan-analysis'],
    created_by_agent: 'Archivist',
  });
}
