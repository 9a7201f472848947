import { spawn } from 'node:child_process';
import { text } from 'node:stream/consumers';
import { fileURLToPath } from 'node:url';
import { describe, expect, test } from 'vitest';
import { POSTGRES } from '../support/project.ts';

const HARNESS = fileURLToPath(new URL('../faults/main.ts', import.meta.url));

async function storm(database, kills, ...flags) {
  const args = ['--import', 'tsx', HARNESS, '--database', database, '--kills', kills, ...flags];
  const child = spawn(process.execPath, args, { stdio: ['ignore', 'pipe', 'inherit'] });
  return JSON.parse(await text(child.stdout));
}

describe('under kill -9, a full disk, cut connections and skewed clocks', {
  timeout: 600_000,
}, () => {
  test.for(['sqlite', 'postgres'])('%s loses and repeats nothing', async (database, { skip }) => {
    skip(database === 'postgres' && !POSTGRES);
    const report = await storm(database, '50');
    expect(report).toMatchObject({ kills: 50, faults: [] });
    expect(report.completed).toBeGreaterThan(5);
    expect(report.verdicts).toBeGreaterThan(0);
  });

  // What shows each loss is a fixed part of every storm, so a short one will do. The first
  // connection is cut at the tenth kill.
  test.for([
    ['leases', 'sqlite', '1', /^stuck/m],
    ['ownership', 'sqlite', '1', /^(held|completed) twice/m],
    ['commit-outcome', 'postgres', '10', /^stored though refused/m],
    ['review', 'sqlite', '1', /^complete without its review/m],
    ['landing-checks', 'sqlite', '1', /^landed though it fails/m],
  ])('the harness notices a build without its %s guard', async (given, { skip }) => {
    const [guard, database, kills, fault] = given;
    skip(database === 'postgres' && !POSTGRES);
    const { faults } = await storm(database, kills, '--without', guard);
    expect(faults.join('\n')).toMatch(fault);
  });
});
