import { once } from 'node:events';
import { createServer } from 'node:http';
import { expect, onTestFinished, test } from 'vitest';
import { MINUTE } from '../../src/kernel/clock.ts';
import { manualClock, newProject, onEachDatabase } from '../support/project.ts';
import { drain, queueOf } from '../support/queue.ts';

/** A service on loopback. `PUT /version` deploys, and v2 fails every fifth request. */
async function startShop() {
  const shop = { version: 'v1', requests: 0, deployments: [] };
  const server = createServer(async (request, response) => {
    if (request.method === 'PUT') {
      shop.version = (await request.toArray()).join('');
      shop.deployments.push(shop.version);
    }
    shop.requests += 1;
    response.statusCode = shop.version === 'v2' && shop.requests % 5 === 0 ? 500 : 200;
    response.end(shop.version);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => {
    server.closeAllConnections();
    server.close();
  });
  return { url: `http://127.0.0.1:${server.address().port}`, deployments: shop.deployments };
}

async function measure(url: string) {
  let [version, failures] = ['', 0];
  for (let request = 0; request < 10; request += 1) {
    const response = await fetch(url);
    version = await response.text();
    if (!response.ok) failures += 1;
  }
  return { version, error_rate_percent: failures * 10 };
}

const SCRIPTS = {
  'deploy.mjs': `await fetch(process.argv[2] + '/version', { method: 'PUT', body: process.argv[3] });`,
  'smoke.mjs': `const response = await fetch(process.argv[2]);
    process.exit(response.ok && (await response.text()) === process.env.BATON_TO_VERSION ? 0 : 1);`,
};

onEachDatabase('a real service', (database) => {
  test('that fails for five minutes is rolled back, and the record is completed', async () => {
    const { url, deployments } = await startShop();
    const rollback = {
      command: `"${process.execPath}" deploy.mjs ${url} "$BATON_TO_VERSION"`,
      health_check: `"${process.execPath}" smoke.mjs ${url}`,
    };
    const project = newProject({ database, name: 'shop', settings: { rollback }, files: SCRIPTS });
    const clock = manualClock();
    const { call } = await project.hub({ clock: clock.now });
    const deploy = (body: string) => fetch(`${url}/version`, { method: 'PUT', body });
    const monitor = async (minutes: number) => {
      for (let minute = 0; minute < minutes; minute += 1) {
        clock.advance(MINUTE);
        const incident = { deployment_id: 'deploy-7', affected_components: ['api'] };
        await call('report_health', { ...(await measure(url)), ...incident });
      }
    };
    await call('write_status_file', {});
    await monitor(1);

    await deploy('v2');
    await monitor(5);
    expect(await measure(url)).toEqual({ version: 'v2', error_rate_percent: 20 });
    await monitor(1);
    expect(await measure(url)).toEqual({ version: 'v1', error_rate_percent: 0 });
    expect(project.read('docs/STATUS.md')).toMatch(/ROLLBACK-001.*v2.*v1/);

    await monitor(6);
    await call('update_rollback', {
      root_cause: 'Every fifth request fails',
      fix_plan: 'v3, today',
      checked: ['stakeholders_notified'],
      impact: { users_affected: 12, data_loss: false },
      post_rollback_checks: { response_time_p95_ms: 180 },
    });
    await drain(queueOf({ call }));
    await deploy('v3');
    const evidence = { fix: 'Merged', regression: 'The suite passed' };
    for (const redeploy_percent of [10, 50, 100]) {
      await call('update_rollback', { redeploy_version: 'v3', redeploy_percent, ...evidence });
      await monitor(1);
    }

    const record = await call('get_rollback', {});
    expect(deployments).toEqual(['v2', 'v1', 'v3']);
    expect(record.rollback).toEqual({
      id: 'ROLLBACK-001',
      timestamp: '2030-01-01T00:07:00Z',
      project: 'shop',
      trigger: 'Error rate >5% for 5 min: at least 20% in all 6 reports over 5m',
      severity: 'critical',
      auto_triggered: true,
      deployment_reverted: { from_version: 'v2', to_version: 'v1', deployment_id: 'deploy-7' },
      affected_components: ['api'],
      impact: { duration_minutes: 5, users_affected: 12, data_loss: false },
      status: 'completed',
      post_rollback_checks: {
        health_check: 'passing',
        error_rate: '0%',
        response_time_p95_ms: 180,
      },
    });
    expect(record.stages).toMatchObject(
      [null, 5, 10, 15, 24 * 60, null].map((limit_minutes) => ({
        limit_minutes,
        status: 'done',
        overdue: false,
      })),
    );
    expect(record.checklist.map(({ done }) => done)).toEqual(Array(10).fill(true));
    expect(record.follow_ups).toMatchObject(Array(5).fill({ status: 'complete' }));
    expect(project.read('docs/DECISIONS.md')).toMatch(/rolled back `v2` to `v1`[\s\S]*Every fifth/);
  });
});
