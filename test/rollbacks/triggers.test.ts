import { expect, test } from 'vitest';
import { DAY, MINUTE } from '../../src/kernel/clock.ts';
import { onEachDatabase, refusal } from '../support/project.ts';
import { deployed } from './deployment.ts';

onEachDatabase('rollback triggers', (database) => {
  test('errors must be over 5% throughout five minutes, with no gap over two and a half', async () => {
    const { reportRates, runs } = await deployed({ database });

    await reportRates('spike', [1, 90, 1, 1, 1, 1, 1]);
    await reportRates('at-the-limit', [5, 5, 5, 5, 5, 5, 5]);
    await reportRates('dip', [9, 9, 9, 5, 9, 9, 9]);
    await reportRates('sparse', [9, 9, 9, 9, 9], 2.5 * MINUTE + 1);
    await reportRates('almost', [9, 9, 9, 9, 9, 9], MINUTE - 1);
    expect(runs()).toEqual([]);

    expect(await reportRates('v2', [5.01, 5.01, 5.01, 5.01], 2 * MINUTE + 60)).toMatchObject({
      triggers: ['error_rate'],
      status: 'completed',
    });
    expect(runs()).toEqual(['v2>dip']);
  });

  test('a P0 bug, a vulnerability and a slowdown each wait for a person', async () => {
    const { call, clock, report, runs, inbox } = await deployed({ database });
    expect((await report('v2', { response_time_p95_ms: 150 })).healthy).toBe(true);

    const asked = [
      await report('v2', { response_time_p95_ms: 151 }),
      await report('v3', { p0_bug: true }),
      await report('v4', { security_vulnerability: true }),
    ];
    clock.advance(30 * DAY);

    expect(asked).toMatchObject([
      { triggers: ['performance_degradation'], rollback: { severity: 'high' } },
      { triggers: ['p0_bug'], rollback: { severity: 'critical' } },
      { triggers: ['security_vulnerability'], rollback: { severity: 'critical' } },
    ]);
    expect(await inbox()).toHaveLength(3);
    expect(runs()).toEqual([]);
    await call('approve_decision', { decision_id: asked[0].decision_id });
    expect(runs()).toEqual(['v2>v1']);
    const stale = await refusal(call('approve_decision', { decision_id: asked[1].decision_id }));
    expect(stale.code).toBe('TARGET_ROLLED_BACK');
  });

  test('the target is the last other healthy version that was not rolled back', async () => {
    const { reportRates, corrupt, runs } = await deployed({ database });
    await reportRates('v2', [0]);
    await reportRates('v3', [0]);
    await corrupt('v3');
    await reportRates('never-healthy', [50]);
    await reportRates('v4', [0]);

    await corrupt('v4');

    expect(runs()).toEqual(['v3>v2', 'v4>v2']);
  });
});

test('a rejected trigger does not ask again, but corruption still acts', async () => {
  const { call, report, corrupt, inbox, runs } = await deployed();
  const { decision_id } = await report('v2', { p0_bug: true });
  await report('v2', { p0_bug: true });
  expect(await inbox()).toHaveLength(1);

  await call('reject_decision', { decision_id });

  expect((await report('v2', { p0_bug: true })).status).toBe('rejected');
  expect(await inbox()).toEqual([]);
  expect((await corrupt()).rollback_id).toBe('ROLLBACK-002');
  expect(runs()).toEqual(['v2>v1']);
});

test('an automatic trigger takes over a waiting rollback, but not its named target', async () => {
  const { call, corrupt, inbox, runs } = await deployed();
  await call('request_rollback', { trigger: 'p0_bug', from_version: 'v2', to_version: 'v0' });

  expect((await corrupt()).rollback_id).toBe('ROLLBACK-001');

  expect(runs()).toEqual(['v2>v1']);
  expect(await inbox()).toEqual([]);
});

test('a request starts at once only for corruption, and to the usual target', async () => {
  const { call, runs } = await deployed();
  const request = (from_version, trigger, fields = {}) =>
    call('request_rollback', { from_version, trigger, ...fields });

  await request('a', 'No data corruption so far, but it looks odd');
  await request('b', 'Error rate >5% for 5 min');
  await request('c', 'data_corruption', { to_version: 'v0' });
  expect(runs()).toEqual([]);

  await request('d', 'Data corruption detected');
  expect(runs()).toEqual(['d>v1']);
});

test('echoes of a rollback change nothing, and old or renewed news asks first', async () => {
  const { clock, report, corrupt, runs, inbox } = await deployed();
  await corrupt();
  clock.advance(5 * MINUTE);
  expect((await corrupt()).message).toContain('Nothing is run again.');
  expect(await inbox()).toEqual([]);

  clock.advance(1);
  expect((await corrupt()).status).toBe('awaiting_approval');
  await report('v3');
  await report('v4');
  const old = await corrupt('v3', { timestamp: '2030-01-01T00:01:00Z' });

  expect(old.status).toBe('awaiting_approval');
  expect(runs()).toHaveLength(1);
});

test('reports may be dated as monitoring dates them, and come out of order', async () => {
  const { clock, report, runs } = await deployed();
  clock.advance(10 * MINUTE);
  const seconds = Date.UTC(2030, 0, 1, 0, 5) / 1000;

  for (const timestamp of ['2030-01-01T00:01:00Z', '2030-01-01 02:06:00+0200', seconds]) {
    await report('v2', { timestamp, error_rate_percent: '7.5%' });
  }
  expect(runs()).toEqual([]);
  await report('v2', { timestamp: String((seconds - 120) * 1000), error_rate_percent: 8 });

  expect(runs()).toEqual(['v2>v1']);
});

test('a bad report names its field and is not stored', async () => {
  const { call, corrupt, runs } = await deployed();

  for (const fields of [
    { error_rate_percent: 101 },
    { error_rate_percent: 'high' },
    { response_time_p95_ms: -1 },
    { timestamp: '2030-01-01T00:00:00' },
    { version: '--force' },
    { version: 'v2\nv3' },
  ]) {
    expect((await refusal(corrupt('v2', fields))).message).toContain(Object.keys(fields)[0]);
  }

  expect(runs()).toEqual([]);
  expect((await refusal(call('get_rollback', {}))).code).toBe('ROLLBACK_NOT_FOUND');
});
