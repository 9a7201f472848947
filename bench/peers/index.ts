import { execFileSync } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { Benchmark, Figure } from '../benchmark.ts';
import { scratchFolder } from '../scratch.ts';

const PACKAGES = [
  'task-master-ai@0.43.1',
  'backlog.md@1.52.0',
  'pg-boss@10',
  'graphile-worker@0.17',
];

/** Peers are other people's programs, so they get loopback alone, and nothing of the user's. */
function compareInIsolation(installed: string): Figure[] {
  const home = scratchFolder();
  const results = join(home, 'figures.json');
  const asUser = process.getuid?.() === 0 ? [] : ['--map-current-user', '--keep-caps'];
  const withLoopback = ['sh', '-c', 'ip link set lo up && exec "$@"', 'sh'];
  const script = join(import.meta.dirname, 'isolated.ts');
  const compare = [process.execPath, ...process.execArgv, script, installed, results];
  execFileSync('unshare', ['--net', ...asUser, ...withLoopback, ...compare], {
    env: { HOME: home, PATH: `${dirname(process.execPath)}:/usr/bin:/bin:/usr/sbin:/sbin` },
    stdio: 'inherit',
  });
  return JSON.parse(readFileSync(results, 'utf8'));
}

export const peers: Benchmark = {
  name: 'peers',
  onRequest: true,
  async run() {
    // Installing takes a minute, so BATON_TEST_PEERS can name a folder in which to keep them.
    const folder = process.env.BATON_TEST_PEERS ?? scratchFolder();
    if (!existsSync(join(folder, 'node_modules'))) {
      const flags = ['--prefix', folder, '--ignore-scripts', '--no-audit', '--loglevel=error'];
      execFileSync('npm', ['install', ...flags, ...PACKAGES], { stdio: ['ignore', 2, 2] });
    }
    return compareInIsolation(folder);
  },
};
