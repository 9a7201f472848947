import { existsSync, readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { Ajv2020 } from 'ajv/dist/2020.js';
import { describe, expect, test } from 'vitest';
import { newProject } from '../support/project.ts';

const SPEC = fileURLToPath(new URL('../../../shared/spec/system-protocols.md', import.meta.url));

/** The first JSON block under a heading. An elided object is read as an empty one. */
function printedUnder(heading: string) {
  const [, block] = /```json\r?\n([\s\S]*?)```/.exec(readFileSync(SPEC, 'utf8').split(heading)[1]);
  return JSON.parse(block.replace('{ ... }', '{}'));
}

/** An MCP client that, as some do, first checks its arguments against the advertised schema. */
async function strictClient(project) {
  const { client, call } = await project.mcp();
  const { tools } = await client.listTools();
  const ajv = new Ajv2020({ strict: false });
  return (name: string, input = {}) => {
    ajv.validate(tools.find((tool) => tool.name === name).inputSchema, input);
    expect(ajv.errors, name).toBeNull();
    return call(name, input);
  };
}

describe.skipIf(!existsSync(SPEC))("the specification's documents, as printed", () => {
  test('a parallel result goes through all eight assessment tools', async () => {
    const project = newProject();
    const call = await strictClient(project);
    const result = printedUnder('### Parallel Assessment Handoff Format');

    await call('start_parallel_assessment', { agents: ['Architect', 'Security Engineer'] });
    await call('mark_assessment_started', { agent: 'Architect' });
    await call('submit_assessment_result', result);
    expect((await call('get_pending_assessments')).total).toBe(1);
    await call('mark_assessment_failed', { agent: 'Security', reason: 'No scanner' });

    expect((await call('check_assessment_completion')).is_complete).toBe(true);
    expect((await call('get_assessment_status')).status).toBe('awaiting_approval');
    expect(await call('get_aggregated_assessment')).toMatchObject({
      recommendation: 'ENHANCE',
      scores_by_section: { [result.section]: result.score },
      combined_findings: result.findings,
    });
    const [issue] = result.details.critical_issues;
    for (const fact of [
      issue.id,
      issue.description,
      issue.location,
      ...result.details.tech_stack,
    ]) {
      expect(project.read('docs/ASSESSMENT.md')).toContain(fact);
    }
  });

  test('a sequential result is accepted once its agent is filled in', async () => {
    const call = await strictClient(newProject());
    const result = printedUnder('### Legacy Sequential Handoff Format');
    result.handoff.agent = 'Architect';

    expect(await call('submit_assessment_result', result)).toMatchObject({ score: 7 });
  });

  test('a rollback notification is accepted, and produced with the same fields', async () => {
    const project = newProject({ settings: { rollback: { command: 'true' } } });
    const call = await strictClient(project);
    const printed = printedUnder('### Rollback Notification Format');

    const { rollback_id, decision_id } = await call('request_rollback', printed);
    await project.cli(['approve', decision_id]);
    const { rollback } = await call('update_rollback', {
      rollback: { ...printed.rollback, id: rollback_id },
    });

    expect(Object.keys(rollback)).toEqual(Object.keys(printed.rollback));
    expect(rollback).toEqual({
      ...printed.rollback,
      id: 'ROLLBACK-001',
      timestamp: expect.stringMatching(/^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ$/),
      project: 'project',
      severity: 'high',
      auto_triggered: false,
      status: 'completed',
    });
  });
});
