import { spawn } from 'node:child_process';
import { text } from 'node:stream/consumers';
import { fileURLToPath } from 'node:url';
import { describe, expect, test } from 'vitest';
import { POSTGRES } from '../support/project.ts';

const HARNESS = fileURLToPath(new URL('../faults/main.ts', import.meta.url));

async function storm(database, ...flags) {
  const args = ['--import', 'tsx', HARNESS, '--database', database, '--kills', '50', ...flags];
  const child = spawn(process.execPath, args, { stdio: ['ignore', 'pipe', 'inherit'] });
  return JSON.parse(await text(child.stdout));
}

describe('under kill -9, a full disk, cut connections and skewed clocks', {
  timeout: 600_000,
}, () => {
  test.for(['sqlite', 'postgres'])('%s loses and repeats nothing', async (database, { skip }) => {
    skip(database === 'postgres' && !POSTGRES);
    const report = await storm(database);
    expect(report).toMatchObject({ kills: 50, faults: [] });
    expect(report.completed).toBeGreaterThan(5);
  });

  test.for([
    ['leases', 'sqlite', /^stuck/m],
    ['ownership', 'sqlite', /^(held|completed) twice/m],
    ['commit-outcome', 'postgres', /^stored though refused/m],
  ])('the harness notices a build without its %s guard', async (given, { skip }) => {
    const [guard, database, fault] = given;
    skip(database === 'postgres' && !POSTGRES);
    const { faults } = await storm(database, '--without', guard);
    expect(faults.join('\n')).toMatch(fault);
  });
});
