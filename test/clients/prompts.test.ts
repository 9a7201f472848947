import { expect, test } from 'vitest';
import { newProject } from '../support/project.ts';
import { CAN_ISOLATE } from './harness/isolation.ts';
import { newMachine } from './harness/machine.ts';
import { inOrder } from './harness/model.ts';

test.skipIf(!CAN_ISOLATE)('the real Claude Code has the planner as a slash command', async () => {
  const project = newProject();
  const machine = await newMachine(['claude'], inOrder());
  const projects = { [project.root]: { hasTrustDialogAccepted: true } };
  machine.home.write({ '.claude.json': JSON.stringify({ projects }) });
  const cwd = project.root;
  await machine.run(['baton', 'init'], { cwd });

  const input = '/mcp__baton__planner add a shopping cart';
  const ran = await machine.run(['claude', '-p'], { cwd, input });

  expect(ran.code, ran.stderr).toBe(0);
  expect(machine.turns[0].request.includes('You are the planner')).toBe(true);
  expect(machine.turns[0].request.includes('add a shopping cart')).toBe(true);
  expect(machine.turns[0].request.includes('those belong to the request too')).toBe(true);
});
