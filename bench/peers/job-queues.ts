import { createRequire } from 'node:module';
import { join } from 'node:path';
import type { Pool } from 'pg';
import { openHub } from '../../src/index.ts';
import { pause } from '../../src/kernel/clock.ts';
import { startCluster } from '../../test/support/postgres.ts';
import { type Figure, timed } from '../benchmark.ts';
import { plainTasks, repositoryWith, workOne } from '../workloads.ts';

const WORKERS = 8;
const TASKS = 5000;

const jobs = <Job>(job: Job) => Array.from({ length: TASKS }, () => job);

/** Tasks a second, for workers of one process that each take one task at a time. */
async function rateOf(takeOne: (worker: number) => Promise<boolean>): Promise<number> {
  let taken = 0;
  const work = async (_: unknown, worker: number) => {
    while (await takeOne(worker)) taken += 1;
  };
  const time = await timed(() => Promise.all(Array.from({ length: WORKERS }, work)));
  if (taken !== TASKS) throw new Error(`${taken} of ${TASKS} tasks were taken.`);
  return (TASKS * 1000) / time;
}

async function batonRate(database: string): Promise<number> {
  const root = await repositoryWith(plainTasks(TASKS), database);
  const hub = await openHub({ root, database, remote: true });
  return rateOf((worker) => workOne(hub, `worker-${worker}`)).finally(() => hub.close());
}

async function pgBossRate(load: NodeJS.Require, connectionString: string): Promise<number> {
  const PgBoss = load('pg-boss');
  const boss = await new PgBoss({ connectionString }).start();
  await boss.createQueue('bench');
  await boss.insert(jobs({ name: 'bench' }));
  const takeOne = async () => {
    const [job] = await boss.fetch('bench');
    if (job) await boss.complete('bench', job.id);
    return job !== undefined;
  };
  return rateOf(takeOne).finally(() => boss.stop({ graceful: false }));
}

async function graphileRate(load: NodeJS.Require, connectionString: string): Promise<number> {
  const { Logger, makeWorkerUtils, runOnce } = load('graphile-worker');
  const options = { connectionString, logger: new Logger(() => () => {}) };
  const utils = await makeWorkerUtils(options);
  await utils.migrate();
  await utils.addJobs(jobs({ identifier: 'bench', payload: {} }));
  let taken = 0;
  const taskList = { bench: () => void taken++ };
  const time = await timed(() => runOnce({ ...options, concurrency: WORKERS, taskList }));
  if (taken !== TASKS) throw new Error(`${taken} of ${TASKS} jobs were run.`);
  // It is still recording the last jobs as complete, and would crash if the server went now.
  const anyJob = (client: Pool) => client.query('select 1 from graphile_worker.jobs limit 1');
  while ((await utils.withPgClient(anyJob)).rowCount > 0) await pause(50);
  await utils.release();
  return (TASKS * 1000) / time;
}

export async function compareJobQueues(installed: string): Promise<Figure[]> {
  const cluster = await startCluster({ durable: true });
  if (!cluster) throw new Error('This benchmark needs PostgreSQL to be installed.');
  const load = createRequire(join(installed, 'index.js'));
  try {
    const baton = await batonRate(cluster.url);
    const boss = await pgBossRate(load, cluster.url);
    const graphile = await graphileRate(load, cluster.url);
    const against = (peer: string, rate: number) => ({
      measure: `The queue alone on PostgreSQL, 8 workers, against ${peer}`,
      result: `${(baton / rate).toFixed(2)}× (${baton.toFixed(0)}/s, ${rate.toFixed(0)}/s)`,
    });
    return [
      { ...against('pg-boss 10', boss), goal: '≥ 1×', isMet: baton >= boss },
      { ...against('graphile-worker 0.17', graphile), goal: '' },
    ];
  } finally {
    cluster.destroy();
  }
}
