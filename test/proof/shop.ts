import { readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { newProject } from '../support/project.ts';
import { scratchFolder } from '../support/repository.ts';

export const PRICE = 'exports.total = (prices) => prices.reduce((sum, price) => sum + price, 0);\n';
export const DISCOUNT = 'exports.discount = (price, percent) => price - (price * percent) / 100;\n';

/** A file for node:test, with one test of one equality for each entry. */
export function testFile(tests: Record<string, [string, unknown]>): string {
  const head = [
    "const { test } = require('node:test');",
    "const assert = require('node:assert');",
    "const shop = require('../shop.js');",
  ];
  const bodies = Object.entries(tests).map(
    ([name, [call, expected]]) =>
      `test('${name}', () => {\n  assert.equal(shop.${call}, ${expected});\n});`,
  );
  return `${[...head, ...bodies].join('\n')}\n`;
}

export const OLD_TESTS = { adds: ['total([1, 2])', 3], 'is free when empty': ['total([])', 0] };
export const NEW_TEST = { 'takes off a tenth': ['discount(200, 10)', 180] };

/** A small Node project with real tests. Its check counts its runs outside the repository. */
export async function shop({ database, mode = 'enforce', settings = {}, files = {} } = {}) {
  const tally = join(scratchFolder(), 'runs');
  const project = newProject({
    database,
    settings: {
      checks: { test: `echo run >> '${tally}'; sh run-tests.sh` },
      proof: { mode },
      ...settings,
    },
    files: {
      'run-tests.sh': 'for file in test/*.test.js; do node "$file" || exit 1; done\n',
      'shop.js': PRICE,
      'test/shop.test.js': testFile(OLD_TESTS),
      ...files,
    },
  });
  const hub = await project.hub();
  const edit = (changes: Record<string, string | null>) => {
    for (const [path, content] of Object.entries(changes)) {
      if (content === null) rmSync(project.path(path));
      else project.write({ [path]: content });
    }
  };
  return {
    ...project,
    hub,
    runs: () => readFileSync(tally, { encoding: 'utf8', flag: 'a+' }).split('\n').length - 1,
    async start(fields = {}) {
      await hub.call('enqueue_task', { task_id: 'A', description: 'Add discount', ...fields });
      return hub.call('dequeue_task', { worker_id: 'w' });
    },
    /** Makes the changes, and gives the reply or the refusal. */
    submit(changes = {}, fields = {}) {
      edit(changes);
      const call = hub.call('complete_task', { task_id: 'A', worker_id: 'w', ...fields });
      return call.catch(({ code, message, details }) => ({ code, message, ...details }));
    },
    task: () => hub.call('get_task', { task_id: 'A' }),
  };
}

export function placesOf({ flags }): string[] {
  return flags.map(({ code, path, line }) => `${code} ${path}:${line}`);
}
