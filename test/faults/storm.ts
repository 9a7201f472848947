import { mkdirSync, mkdtempSync, watch } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { startCluster } from '../support/postgres.ts';
import { checkout } from '../support/repository.ts';
import { Agent } from './agent.ts';
import { audit, auditMemory } from './audit.ts';
import { commandWithout } from './guards.ts';
import { Ledger, NOTE_MARK } from './ledger.ts';
import { Person } from './person.ts';
import { seededRandom } from './random.ts';
import { relayTo } from './wire.ts';
import { BRANCH, PROJECT_FILES, removeWork, writeWork } from './work.ts';

/** On one machine a clock can only have been stepped a little. Separate machines can be far apart. */
const SKEWS = { sqlite: [0, 1000, -1000], postgres: [0, 3 * 3_600_000, -3 * 3_600_000] };

/** Between two rounds of the other faults. */
const KILLS_PER_ROUND = 25;

function setScene(folder, skews) {
  const root = join(folder, 'project');
  mkdirSync(root);
  const project = checkout(root);
  project.git('init', '--quiet', '--initial-branch=main');
  project.commit(PROJECT_FILES);
  project.git('branch', BRANCH);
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
  removeWork(worktree);
  await desert('forgotten');
  const late = await desert('contested');
  writeWork(worktree, 'late');
  const successor = { task_id: late.task_id, worker_id: 'second', wait_seconds: 10 };
  await second.callAndDie('dequeue_task', successor);
  await first.callAndDie('complete_task', late);
}

/** Counted in git, as the person who landed the work may have been killed before the reply. */
function countLandings(root) {
  const count = (trailer) =>
    Number(checkout(root).git('rev-list', '--count', `--grep=^${trailer}:`, BRANCH));
  return { landed: count('Baton-Task'), batches: count('Baton-Batch') };
}

/** Calls back in the moment after the branch has moved, when Baton has yet to record the landing. */
function watchBranch(root, onMove) {
  const ref = join(root, '.git/refs/heads', BRANCH);
  return watch(dirname(ref), (_event, name) => name === basename(ref) && onMove());
}

/** Three agents and a person work through every fault. Returns what was done and what went wrong. */
export async function runStorm({ database, kills, seed, without, disk }) {
  const startedAt = performance.now();
  const seconds = () => Math.round((performance.now() - startedAt) / 1000);
  const folder = mkdtempSync(join(disk.folder, `${database}-`));
  const cluster = database === 'postgres' ? await startCluster({ durable: true }) : undefined;
  if (database === 'postgres' && !cluster) return { database, skipped: 'PostgreSQL is missing' };
  const relay = cluster && (await relayTo(cluster.url));
  const scene = setScene(folder, SKEWS[database]);
  const ledger = new Ledger();
  const env = relay ? { BATON_DB: relay.url } : {};
  const command = commandWithout(without, folder);
  const agents = scene.places.map((place) => new Agent({ ...place, command, env, seed, ledger }));
  const library = join(dirname(command), 'index.js');
  const seat = { name: 'person', skew: 0, worktree: scene.root };
  const person = new Person({ ...seat, library, env, seed, ledger });
  const clients = [...agents, person];
  const random = seededRandom(seed);
  const done = {
    kills: 0,
    kills_as_branch_moved: 0,
    full_disks: 0,
    cut_connections: 0,
    server_crashes: 0,
  };
  const faults = [];
  const watcher = watchBranch(scene.root, () => {
    if (random.chance(0.3) && person.kill()) done.kills_as_branch_moved += 1;
  });

  async function disturb() {
    while (done.kills < kills) {
      // Counted in calls, so that a slow machine is not only ever killed while it starts.
      const due = ledger.entries.length + random.below(8);
      do await sleep(random.below(40));
      while (ledger.entries.length < due);
      // A landing is one long call, which a full share of the kills would never let finish.
      if (!(random.chance(0.03) ? person : random.pick(agents)).kill()) continue;
      done.kills += 1;
      faults.push(...scene.places.flatMap((place) => auditMemory(ledger, place)));
      if (done.kills % 100 === 0)
        console.error(`${database}: ${done.kills} kills in ${seconds()}s`);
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
    await agents[0].warmUp();
    const working = Promise.all(clients.map((client) => client.run()));
    await Promise.race([working, disturb()]);
    watcher.close();
    for (const client of clients) client.stop();
    await working;
    const landed = countLandings(scene.root);
    await desertTasks(agents, scene.places);
    // Every call settles overdue work, so the audit too must go through the build under test.
    const { openHub } = await import(library);
    const hub = await openHub({ root: scene.root, database: cluster?.url });
    faults.push(...(await audit(hub, ledger, scene).finally(() => hub.close())));
    return { database, seconds: seconds(), ...done, ...landed, ...ledger.totals(), faults };
  } finally {
    watcher.close();
    for (const client of clients) client.stop();
    disk.free();
    relay?.close();
    cluster?.destroy();
  }
}
