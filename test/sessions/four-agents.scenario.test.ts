import { expect, test } from 'vitest';
import { openAgent, statsWith } from '../support/agents.ts';
import { newProject, onEachDatabase, refusal } from '../support/project.ts';

const FILES = { 'AGENTS.md': 'Rules\n', 'src/login.ts': 'a\n', 'src/tokens.ts': 'b\n' };
const ISO_TIME = expect.stringMatching(/^\d{4}-\d\d-\d\dT[\d:.]+Z$/);

// The expected values are worked out from the script. The number beside a call is its place in its session.
onEachDatabase('a Coordinator, an Executor, a Revisionist and an Archivist', (database) => {
  test('leave counters, an incident report and a difficulty profile, over MCP', async () => {
    const mcp = await newProject({ database, files: FILES }).mcp();

    const coordinator = await openAgent(mcp, 'Coordinator'); // 1
    const { plan_id } = await coordinator.call('memory_plan', 'create', { title: 'Login' }); // 2
    const steps = ['Form', 'Tokens', 'Logout'].map((task) => ({ phase: 'Build', task }));
    await coordinator.call('memory_steps', 'add', { steps }); // 3
    await coordinator.handOff('Executor'); // 4
    const planned = await coordinator.complete(); // 5
    expect(planned.handoff_stats).toEqual(statsWith({ tool_call_count: 5 }));

    const context = { files_to_read: ['src/login.ts'] };
    const executor = await openAgent(mcp, 'Executor', { plan_id, context }); // 1
    await executor.step(0, 'active'); // 2
    await executor.read('AGENTS.md'); // 3
    await executor.read('src/login.ts'); // 4
    await refusal(executor.read('src/token.ts')); // 5
    await executor.read('src/tokens.ts'); // 6: a retry, and unsolicited
    await executor.write('src/login.ts'); // 7
    await executor.step(0, 'done'); // 8
    await executor.step(1, 'active'); // 9
    await executor.step(1, 'blocked', 'Port 8080 is taken'); // 10
    await executor.step(2, 'blocked', 'No signing key'); // 11
    const counted = statsWith({
      steps_completed: 1,
      steps_attempted: 2,
      files_read: 3,
      files_modified: 1,
      tool_call_count: 10,
      tool_retries: 1,
      blockers_hit: 2,
      unsolicited_context_reads: 1,
    });
    const handoff_stats = { ...counted, files_read: 8, duration_category: 'extended' };
    await executor.handOff('Revisionist', { handoff_stats, scope_escalation: true }, 'Stuck'); // 12
    const executed = await executor.complete(); // 13
    expect(executed.handoff_stats).toEqual({
      ...counted,
      tool_call_count: 13,
      scope_escalations: 1,
    });
    expect(executed.agent_reported_stats).toEqual(handoff_stats);
    expect(executed.stats_validation).toEqual({
      matches: false,
      discrepancies: [{ metric: 'files_read', expected: 3, actual: 8 }],
      mcp_tracked: counted,
      agent_reported: handoff_stats,
    });
    expect(executed.incident_report).toBeUndefined();
    await expect.poll(mcp.stderr).toMatch(/files_read: the agent reported 8; Baton counted 3/);

    const revisionist = await openAgent(mcp, 'Revisionist', { plan_id }); // 1
    await revisionist.step(1, 'active'); // 2
    await revisionist.read('src/tokens.ts'); // 3: in its bundle, as the Executor had to find it
    await revisionist.step(1, 'done'); // 4
    await revisionist.handOff('Archivist', { scope_exceeded: ['config/'] }); // 5
    const revised = await revisionist.complete('- Freed the port\n- Asked for a key'); // 6
    expect(revised.artifacts).toEqual(['incident_report']);
    const stored = await mcp.call('memory_context', {
      action: 'get',
      type: 'incident_report',
      plan_id,
    });
    expect(stored.data).toEqual({
      plan_id,
      session_id: revisionist.session_id,
      agent_type: 'Revisionist',
      timestamp: ISO_TIME,
      trigger_reason: 'Stuck',
      root_cause_analysis:
        '"Tokens" was blocked: Port 8080 is taken\n"Logout" was blocked: No signing key',
      blocked_steps: ['Step 1: Tokens — Port 8080 is taken', 'Step 2: Logout — No signing key'],
      resolution_actions: ['Freed the port', 'Asked for a key'],
      stats_snapshot: statsWith({
        steps_completed: 1,
        steps_attempted: 1,
        files_read: 1,
        tool_call_count: 6,
        scope_escalations: 1,
      }),
      recommendations: ['Scope boundary review — adjust allowed files/directories'],
    });

    const archivist = await openAgent(mcp, 'Archivist', { plan_id }); // 1
    const { difficulty_profile } = await archivist.call('memory_plan', 'archive'); // 2
    expect(difficulty_profile).toEqual({
      plan_id,
      total_sessions: 4,
      aggregated_stats: statsWith({
        steps_completed: 2,
        steps_attempted: 3,
        files_read: 4,
        files_modified: 1,
        tool_call_count: 5 + 13 + 6 + 2,
        tool_retries: 1,
        blockers_hit: 2,
        scope_escalations: 2,
        unsolicited_context_reads: 1,
      }),
      complexity_score: 2.75, // (2 × 3 + 2 × 2 + 1) / 4
      common_blockers: ['Port 8080 is taken', 'No signing key'],
      skill_gaps_identified: [
        'Domain knowledge or tooling gaps',
        'Task decomposition refinement needed',
      ],
      created_at: ISO_TIME,
    });

    const slug = `difficulty-profile-${plan_id}`;
    const category = 'difficulty-profile';
    expect(
      (await archivist.call('memory_context', 'knowledge_list', { category })).memories,
    ).toMatchObject([
      { slug, category, tags: ['metrics', 'plan-analysis'], created_by_agent: 'Archivist' },
    ]);
    const memory = await archivist.call('memory_context', 'knowledge_get', { slug });
    expect(JSON.parse(memory.content)).toEqual(difficulty_profile);
    const { sessions } = await archivist.call('memory_agent', 'get_lineage');
    expect(sessions.map((one) => [one.agent_type, one.handoffs[0]?.to_agent])).toEqual([
      ['Coordinator', 'Executor'],
      ['Executor', 'Revisionist'],
      ['Revisionist', 'Archivist'],
      ['Archivist', undefined],
    ]);
  });
});
