import { describe, expect, test } from 'vitest';
import { openAgent, planWith } from '../support/agents.ts';
import { manualClock, newProject, onEachDatabase, refusal } from '../support/project.ts';

const MINUTE = 60_000;

/** A file counts as unsolicited only the first time that it is read. */
const NOTES = Object.fromEntries(
  Array.from({ length: 12 }, (_none, index) => [`note-${index}.md`, 'A note']),
);

async function repeat(times: number, action: (turn: number) => Promise<unknown>) {
  for (let turn = 0; turn < times; turn += 1) await action(turn);
}

/** One call that fails, and its retries. */
function failAndRetry(agent, retries: number) {
  return repeat(1 + retries, () =>
    refusal(agent.call('memory_context', 'get', { type: 'absent' })),
  );
}

describe('thresholds', () => {
  test('each recommendation starts just past its threshold, over MCP', async () => {
    const mcp = await newProject({ files: NOTES }).mcp();
    const reportAfter = async (
      { retries = 5, reads = 3, blockers = 2, escalations = 0 },
      title,
    ) => {
      const plan_id = await planWith(mcp, ['A', 'B', 'C'], title);
      const agent = await openAgent(mcp, 'Revisionist', { plan_id });
      await failAndRetry(agent, retries);
      await repeat(reads, (turn) => agent.read(`note-${turn}.md`));
      await repeat(blockers, (step) => agent.step(step, 'blocked', 'Stuck'));
      await repeat(escalations, () => agent.handOff('Coordinator', { scope_escalation: true }));
      const { incident_report } = await agent.complete();
      expect(incident_report.stats_snapshot).toMatchObject({
        tool_retries: retries,
        unsolicited_context_reads: reads,
        blockers_hit: blockers,
        scope_escalations: escalations,
      });
      return incident_report.recommendations;
    };

    expect(await reportAfter({}, 'All on the edge')).toEqual([]);
    expect(await reportAfter({ retries: 6 }, 'Retries')).toEqual([
      'Tool instruction gap — review tool documentation for common failure patterns',
    ]);
    expect(await reportAfter({ reads: 4 }, 'Reads')).toEqual([
      'Context packaging improvement needed — expand instruction file bundle',
    ]);
    expect(await reportAfter({ blockers: 3 }, 'Blockers')).toEqual([
      'Step decomposition needed — break complex steps into smaller units',
    ]);
    expect(await reportAfter({ escalations: 1 }, 'Escalations')).toEqual([
      'Scope boundary review — adjust allowed files/directories',
    ]);
    expect(
      (await mcp.call('memory_context', { action: 'get', type: 'incident_report' })).total_reports,
    ).toBe(5);
  });

  test('each skill gap starts just past its threshold, over MCP', async () => {
    const mcp = await newProject({ files: NOTES }).mcp();
    const gapsAfter = async (
      { reads = 10, retries = 3, second = 'PORT  81 is taken', escalates = false },
      title,
    ) => {
      const plan_id = await planWith(mcp, ['A', 'B'], title);
      const agent = await openAgent(mcp, 'Executor', { plan_id });
      await failAndRetry(agent, retries);
      await repeat(reads, (turn) => agent.read(`note-${turn}.md`));
      await agent.step(0, 'blocked', 'Port 8080 is taken');
      await agent.step(1, 'blocked', second);
      await agent.handOff('Archivist', { scope_escalation: escalates });
      // Eight calls are not reads or retries: init twice, two blocks, the handoff, complete, archive
      // and the first failure. These make up thirty.
      await repeat(30 - 8 - retries - reads, () => agent.call('memory_workspace', 'list'));
      await agent.complete();
      const archivist = await openAgent(mcp, 'Archivist', { plan_id });
      const { difficulty_profile } = await archivist.call('memory_plan', 'archive');
      await archivist.complete();
      expect(difficulty_profile).toMatchObject({
        total_sessions: 2,
        aggregated_stats: {
          tool_call_count: 30,
          tool_retries: retries,
          unsolicited_context_reads: reads,
        },
      });
      return difficulty_profile.skill_gaps_identified;
    };

    expect(await gapsAfter({}, 'All on the edge')).toEqual([]);
    expect(await gapsAfter({ reads: 11 }, 'Reads')).toEqual([
      'Initial context bundles insufficient',
    ]);
    expect(await gapsAfter({ second: 'No key' }, 'Patterns')).toEqual([
      'Domain knowledge or tooling gaps',
    ]);
    expect(await gapsAfter({ retries: 4 }, 'Retries')).toEqual([
      'Error handling pattern improvements needed',
    ]);
    expect(await gapsAfter({ escalates: true }, 'Escalations')).toEqual([
      'Task decomposition refinement needed',
    ]);
  });
});

onEachDatabase('durations and scores', (database) => {
  test('exactly 2 and exactly 10 minutes are moderate, and a profile has the longest', async () => {
    const clock = manualClock();
    const hub = await newProject({ database }).hub({ remote: true, clock: clock.now });
    const plan_id = await planWith(hub, ['A']);
    const categories = [];
    for (const span of [2 * MINUTE - 1, 2 * MINUTE, 10 * MINUTE + 1, 10 * MINUTE]) {
      const agent = await openAgent(hub, 'Executor', { plan_id });
      clock.advance(span);
      categories.push((await agent.complete()).handoff_stats.duration_category);
    }

    expect(categories).toEqual(['quick', 'moderate', 'extended', 'moderate']);
    const { difficulty_profile } = await hub.call('memory_plan', { action: 'archive', plan_id });
    expect(difficulty_profile.aggregated_stats.duration_category).toBe('extended');
  });

  test('a plan that nobody worked on scores 0', async () => {
    const hub = await newProject({ database }).hub();
    const plan_id = await planWith(hub, ['A']);
    expect(
      (await hub.call('memory_plan', { action: 'archive', plan_id })).difficulty_profile,
    ).toMatchObject({
      total_sessions: 0,
      complexity_score: 0,
      skill_gaps_identified: [],
    });
  });
});
