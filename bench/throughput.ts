import { fork } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { openHub } from '../src/index.ts';
import { sum } from '../src/kernel/collections.ts';
import { openHandle } from '../src/store/engines/sqlite-file.ts';
import { type Benchmark, race } from './benchmark.ts';
import { scratchFolder } from './scratch.ts';
import { plainTasks, repositoryWith, workOne } from './workloads.ts';

const BATCH = 100;
const PROCESSES = 8;

/** The least that any durable queue must do for a task: two committed updates. */
function bareTransactions() {
  const handle = openHandle(join(scratchFolder(), 'bare.db'));
  handle.exec('pragma journal_mode = wal; pragma synchronous = full');
  handle.exec(
    'create table tasks (id integer primary key, state integer); insert into tasks values (1, 0)',
  );
  const update = handle.prepare('update tasks set state = state + 1 where id = 1');
  return {
    run() {
      for (let transaction = 0; transaction < 2 * BATCH; transaction += 1) update.run();
    },
    // Also keeps the handle from being collected, which would close it under its statement.
    close: () => handle.close(),
  };
}

export const sqliteRate: Benchmark = {
  name: 'sqlite',
  async run() {
    const hub = await openHub({ root: await repositoryWith(plainTasks(25 * BATCH)), remote: true });
    const bare = bareTransactions();
    const contenders = {
      bare: bare.run,
      async baton() {
        for (let task = 0; task < BATCH; task += 1) await workOne(hub, 'bench');
      },
    };
    await race(10, contenders);
    const times = await race(15, contenders);
    await hub.close();
    bare.close();
    const rate = (time: number) => Math.round((BATCH * 1000) / time);
    return [
      {
        measure: 'The queue alone on SQLite, against two bare durable transactions',
        result: `${(times.bare / times.baton).toFixed(2)}× (${rate(times.baton)}/s, ${rate(times.bare)}/s)`,
        goal: '≥ 0.3×',
        isMet: times.bare / times.baton >= 0.3,
      },
    ];
  },
};

export const fairness: Benchmark = {
  name: 'fairness',
  async run() {
    const root = await repositoryWith(plainTasks(4000));
    const script = new URL('contender.ts', import.meta.url);
    const children = Array.from({ length: PROCESSES }, () => fork(script, [root]));
    await Promise.all(children.map((child) => once(child, 'message')));
    const reports = children.map((child) => once(child, 'message'));
    for (const child of children) child.send('go');
    const counts = (await Promise.all(reports)).map(([count]) => Number(count));
    const share = Math.min(...counts) / (sum(counts) / PROCESSES);
    return [
      {
        measure: '8 processes contending on SQLite: the smallest share, against a fair one',
        result: `${share.toFixed(2)}×`,
        goal: '≥ 0.25×',
        isMet: share >= 0.25,
      },
    ];
  },
};
