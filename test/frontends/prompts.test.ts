import { readdirSync } from 'node:fs';
import { expect, test } from 'vitest';
import { connectMcp } from '../support/processes.ts';
import { newProject } from '../support/project.ts';
import { scratchFolder } from '../support/repository.ts';

const ROLES = ['planner', 'worker', 'reviewer', 'assessor', 'revisionist', 'archivist'];
const REVIEWERS = ['auto-reviewer', 'security-scanner', 'qa-validator'];

async function textOf(client, name: string, given = {}) {
  return (await client.getPrompt({ name, arguments: given })).messages[0].content.text;
}

test.each([
  ['all', [...ROLES, ...REVIEWERS]],
  ['worker', ['planner', 'worker']],
])(
  'with %s tools, prompts name only the tools, fields and actions on offer',
  async (set, roles) => {
    const { client } = await newProject().mcp({ args: ['--tools', set] });
    const { prompts } = await client.listPrompts();
    const { tools } = await client.listTools();
    const offered = JSON.stringify(tools);

    expect(prompts.map(({ name }) => name)).toEqual(roles);
    for (const role of roles) {
      const text = await textOf(client, role);
      for (const [word] of text.matchAll(/\b[a-z]+(_[a-z]+)+\b/g)) {
        expect(offered.includes(word), `${word} in ${role}`).toBe(true);
      }
      for (const [, name, action] of text.matchAll(/(\w+) \(action "(\w+)"/g)) {
        const { inputSchema } = tools.find((tool) => tool.name === name);
        expect(inputSchema.properties.action.enum).toContain(action);
      }
    }
  },
);

test("a prompt ends with the user's request, and needs no repository", async () => {
  const cwd = scratchFolder();
  const { client } = await connectMcp({ cwd });

  expect(await textOf(client, 'planner', { feature: 'カート, with $& and {x}' })).toMatch(
    /feature: カート, with \$& and \{x\}$/,
  );
  expect(await textOf(client, 'planner', { feature: ' ' })).toMatch(/If that is unclear, ask\.$/);
  await expect(textOf(client, 'poet')).rejects.toThrow(/no prompt "poet".*planner, worker/);
  expect(readdirSync(cwd)).toEqual([]);
});
