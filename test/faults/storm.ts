import { mkdirSync, mkdtempSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { startCluster } from '../support/postgres.ts';
import { checkout } from '../support/repository.ts';
import { Agent } from './agent.ts';
import { audit, auditMemory } from './audit.ts';
import { commandWithout } from './guards.ts';
import { Ledger, NOTE_MARK } from './ledger.ts';
import { seededRandom } from './random.ts';
import { relayTo } from './wire.ts';

/** On one machine a clock can only have been stepped a little. Separate machines can be far apart. */
const SKEWS = { sqlite: [0, 1000, -1000], postgres: [0, 3 * 3_600_000, -3 * 3_600_000] };

/** Between two rounds of the other faults. */
const KILLS_PER_ROUND = 25;

function setScene(folder, skews) {
  const root = join(folder, 'project');
  mkdirSync(root);
  const project = checkout(root);
  project.git('init', '--quiet', '--initial-branch=main');
  project.commit({ 'baton.yaml': 'lease_seconds: 2\nchecks:\n  work: test -s work.txt\n' });
  const places = skews.map((skew, index) => {
    const name = `agent${index}`;
    project.git('worktree', 'add', '--quiet', '-b', name, join(folder, name));
    return { name, skew, worktree: join(folder, name) };
  });
  return { root, places };
}

/** Keeps the disk full until several calls have been refused, whatever else frees space meanwhile. */
async function fillDisk(disk, ledger) {
  const refused = () => ledger.entries.filter(({ refusal }) => refusal).length;
  const enough = refused() + 10;
  for (let tick = 0; refused() < enough; tick += 1) {
    if (tick === 600) throw new Error('The disk was full for a minute, and nothing was refused.');
    disk.fill();
    await sleep(100);
  }
  disk.free();
}

/** Crashes the server, unless the full disk has done so already, and starts it again. */
async function crashServer(cluster) {
  for (let attempt = 1; ; attempt += 1) {
    try {
      if (cluster.isRunning()) cluster.stop('immediate');
      return cluster.start();
    } catch (error) {
      if (attempt === 20) throw error;
      await sleep(500);
    }
  }
}

/** What the kills bring about only by chance: a holder that never returns, and one that is late. */
async function desertTasks([first, second], [{ worktree }]) {
  const desert = async (task_id) => {
    await first.callAndDie('enqueue_task', { task_id, description: 'Work' });
    const { claim_id } = await first.callAndDie('dequeue_task', { task_id, worker_id: 'first' });
    return { task_id, claim_id };
  };
  await desert('forgotten');
  const late = await desert('contested');
  writeFileSync(join(worktree, 'work.txt'), 'Late');
  const successor = { task_id: late.task_id, worker_id: 'second', wait_seconds: 10 };
  await second.callAndDie('dequeue_task', successor);
  await first.callAndDie('complete_task', late);
}

/** Three agents work a queue through every fault. Returns what was done to them and what went wrong. */
export async function runStorm({ database, kills, seed, without, disk }) {
  const folder = mkdtempSync(join(disk.folder, `${database}-`));
  const cluster = database === 'postgres' ? await startCluster({ durable: true }) : undefined;
  if (database === 'postgres' && !cluster) return { database, skipped: 'PostgreSQL is missing' };
  const relay = cluster && (await relayTo(cluster.url));
  const scene = setScene(folder, SKEWS[database]);
  const ledger = new Ledger();
  const env = relay ? { BATON_DB: relay.url } : {};
  const command = commandWithout(without, folder);
  const agents = scene.places.map((place) => new Agent({ ...place, command, env, seed, ledger }));
  const working = Promise.all(agents.map((agent) => agent.run()));
  const random = seededRandom(seed);
  const done = { kills: 0, full_disks: 0, cut_connections: 0, server_crashes: 0 };
  const faults = [];

  async function disturb() {
    while (done.kills < kills) {
      // Counted in calls, so that a slow machine is not only ever killed while it starts.
      const due = ledger.entries.length + random.below(8);
      do await sleep(random.below(40));
      while (ledger.entries.length < due);
      if (!random.pick(agents).kill()) continue;
      done.kills += 1;
      faults.push(...scene.places.flatMap((place) => auditMemory(ledger, place)));
      if (done.kills % KILLS_PER_ROUND !== 10) continue;

      if (relay) {
        await relay.cutAfterCommitOf(NOTE_MARK);
        await sleep(500 + random.below(500));
        relay.cutAll();
        done.cut_connections += 2;
      }
      if (disk.isSmall) {
        await fillDisk(disk, ledger);
        done.full_disks += 1;
      }
      if (cluster) {
        await crashServer(cluster);
        done.server_crashes += 1;
      }
    }
  }

  try {
    await Promise.race([working, disturb()]);
    for (const agent of agents) agent.stop();
    await working;
    await desertTasks(agents, scene.places);
    // Every call settles overdue work, so the audit too must go through the build under test.
    const { openHub } = await import(join(dirname(command), 'index.js'));
    const hub = await openHub({ root: scene.root, database: cluster?.url });
    faults.push(...(await audit(hub, ledger, scene).finally(() => hub.close())));
    const completed = ledger.callsOf('complete_task').filter(({ reply }) => reply).length;
    const calls = ledger.entries.length;
    return { database, ...done, calls, completed, refusals: ledger.refusals(), faults };
  } finally {
    for (const agent of agents) agent.stop();
    disk.free();
    relay?.close();
    cluster?.destroy();
  }
}
