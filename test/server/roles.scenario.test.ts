import { expect, test } from 'vitest';
import { loadAllOperations } from '../../src/hub.ts';
import { newProject, onEachDatabase, refusal } from '../support/project.ts';
import { connectOverHttp, newToken, send, serve } from '../support/server.ts';

const OPERATIONS = await loadAllOperations();

const names = (list: string) => list.trim().split(/\s+/);

/**
 * Written out, and not read from the operations, so that giving one the wrong role fails here.
 * Whatever is not named is for an admin alone.
 */
const FOR_VIEWERS = names(`
  check_assessment_completion check_budget check_gate check_specs diff_spec export_plan
  get_aggregated_assessment get_assessment_status get_brief get_caller get_cost get_dashboard
  get_decision get_diff get_digest get_graph get_handoff get_lane get_memory get_pending_assessments
  get_plan get_rollback get_session get_session_log get_spec get_stats get_status get_task
  get_timeline get_trends guard_dashboard lint_logs list_assessments list_attempts list_decisions
  list_difficulty_profiles list_events list_gates list_handoffs list_incident_reports list_memories
  list_notifications list_plans list_rollbacks list_sessions list_spec_versions list_specs
  list_tasks search validate_against_spec validate_handoff get_draft get_review list_reviews
  list_pull_requests
  get_run list_runs
  list_launches get_transcript list_messages
  get_document
`);

const FOR_AGENTS = names(`
  archive_plan complete_task compress_status_file create_escalation create_plan delete_memory
  dequeue_task end_session enqueue_task fast_track_task judge_fast_track lock_spec log_progress
  mark_assessment_failed mark_assessment_started mark_done memory_agent memory_context
  memory_filesystem memory_plan memory_steps memory_workspace prune_handoffs register_spec
  register_worker reopen_plan report_health report_usage request_gate request_rollback
  resolve_escalation restore_spec run_maintenance run_merge_driver start_parallel_assessment
  start_session store_memory submit_assessment_result submit_handoff trigger_validation update_plan
  update_rollback update_task_status write_dashboard write_status_file dequeue_review submit_review
`);

const ADMITTED = {
  viewer: FOR_VIEWERS,
  agent: [...FOR_VIEWERS, ...FOR_AGENTS],
  admin: OPERATIONS.map(({ name }) => name),
};

onEachDatabase('roles', (database) => {
  test("every operation against every role, no token, and another workspace's token", async () => {
    const { url, tokens, hub } = await serve(newProject({ database }));
    const foreign = await newToken(await newProject({ database }).hub(), { role: 'admin' });
    const before = await hub.call('list_events', {});

    for (const [who, token] of Object.entries({ ...tokens, nobody: undefined, foreign })) {
      const outcomes = {};
      const expected = {};
      for (const { name, localOnly } of OPERATIONS) {
        // Rights are checked before arguments, so an array gets an admitted caller no further.
        const { status, json } = await send(`${url}/api/${name}`, { token, body: [] });
        outcomes[name] = `${status} ${json.error.code}`;
        if (!ADMITTED[who]) expected[name] = '401 UNAUTHENTICATED';
        else if (!ADMITTED[who].includes(name)) expected[name] = '403 FORBIDDEN';
        else expected[name] = localOnly ? '403 LOCAL_ONLY' : '400 INVALID_ARGUMENT';
      }
      expect(outcomes, who).toEqual(expected);
    }
    expect(await hub.call('list_events', {})).toEqual(before);
  });

  test('nothing that a viewer may call changes the workspace', async () => {
    const project = newProject({ database });
    const { as, hub } = await serve(project);
    await hub.call('enqueue_task', { task_id: 'a', description: 'Do a' });
    const before = await hub.call('list_events', {});

    for (const name of FOR_VIEWERS) {
      const error = await as('viewer')
        .call(name, { task_id: 'a', query: 'a', lane: 'ready' })
        .then(
          () => undefined,
          (thrown) => thrown,
        );
      expect(error?.status ?? 200, `${name}: ${error?.message}`).toBeLessThan(500);
    }

    expect(await hub.call('list_events', {})).toEqual(before);
    expect(project.git('status', '--porcelain')).toBe('');
  });
});

test.each([
  ['POST', '/mcp'],
  ['GET', '/mcp'],
  ['GET', '/events'],
  ['GET', '/metrics'],
  ['POST', '/hooks/alertmanager'],
])('%s %s needs a token in its header', async (method, path) => {
  const { url, tokens } = await serve(newProject());
  const headers = { Cookie: `token=${tokens.admin}` };

  const answer = await send(`${url}${path}?token=${tokens.admin}`, { method, headers });

  expect(answer.status).toBe(401);
  expect(answer.headers['www-authenticate']).toMatch(/^Bearer/);
  expect(answer.json.error.message).toContain('baton token create');
});

test('only an admin answers a question, and never through MCP', async () => {
  const { url, tokens, as } = await serve(newProject());
  const { escalation_id } = await as('agent').call('create_escalation', {
    summary: 'Which database?',
    level: 'L2',
    options: [
      { option: 'postgres', description: 'A server.', recommendation: true },
      { option: 'sqlite', description: 'A file.' },
    ],
    deadline: '2099-01-01T00:00:00Z',
    auto_resolution: { enabled: false },
  });
  const resolution = { escalation_id, option: 'sqlite' };
  const model = await connectOverHttp(`${url}/mcp`, tokens.admin);

  expect((await refusal(as('agent').call('resolve_escalation', resolution))).status).toBe(403);
  expect((await refusal(model.call('resolve_escalation', resolution))).message).toMatch(/person/);
  expect((await refusal(model.call('answer_decision', {}))).code).toBe('UNKNOWN_TOOL');

  await as('admin').call('answer_decision', { decision_id: escalation_id, option: 'postgres' });
  const { outcome } = await as('viewer').call('get_decision', { decision_id: escalation_id });
  expect(outcome).toMatchObject({ option: 'postgres', by: 'admin' });
});

test('a viewer over MCP reads, and does not claim', async () => {
  const { url, tokens } = await serve(newProject());
  const viewer = await connectOverHttp(`${url}/mcp`, tokens.viewer);

  expect((await viewer.call('list_tasks')).total).toBe(0);
  expect((await refusal(viewer.call('dequeue_task', { worker_id: 'w' }))).code).toBe('FORBIDDEN');
});
