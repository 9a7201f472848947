import { execFileSync, spawnSync } from 'node:child_process';
import { chownSync, existsSync, mkdtempSync, readdirSync, rmSync } from 'node:fs';
import { type AddressInfo, createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { delimiter, join } from 'node:path';

export interface Cluster {
  url: string;
  /** The folder of its settings and its tables. */
  data: string;
  isRunning(): boolean;
  start(): void;
  /** `immediate` is a crash: the next start recovers from the log. */
  stop(mode?: 'fast' | 'immediate'): void;
  destroy(): void;
}

/** The data need not survive a loss of power, and is too short-lived to vacuum. */
const THROWAWAY = '-F -c full_page_writes=off -c autovacuum=off -c max_wal_size=256MB';

const DEBIAN_HOME = '/usr/lib/postgresql';

function findBinaries(): string | undefined {
  const versions = existsSync(DEBIAN_HOME) ? readdirSync(DEBIAN_HOME).sort().reverse() : [];
  const folders = [
    ...(process.env.PATH ?? '').split(delimiter),
    ...versions.map((version) => join(DEBIAN_HOME, version, 'bin')),
  ];
  return folders.find((folder) =>
    ['initdb', 'pg_ctl'].every((tool) => existsSync(join(folder, tool))),
  );
}

/** PostgreSQL refuses to run as root. */
export function unprivilegedUser(): { uid: number; gid: number } | undefined {
  if (process.getuid?.() !== 0) return undefined;
  const name = spawnSync('id', ['postgres']).status === 0 ? 'postgres' : 'nobody';
  const id = (flag: string) => Number(execFileSync('id', [flag, name]));
  return { uid: id('-u'), gid: id('-g') };
}

export async function freePort(): Promise<number> {
  const server = createServer();
  await new Promise<void>((resolve) => server.listen(0, '127.0.0.1', resolve));
  const { port } = server.address() as AddressInfo;
  await new Promise((resolve) => server.close(resolve));
  return port;
}

/** A throwaway server on loopback, or undefined if PostgreSQL is not installed. */
export async function startCluster({ durable = false } = {}): Promise<Cluster | undefined> {
  const binaries = findBinaries();
  if (!binaries) return undefined;
  const folder = mkdtempSync(join(tmpdir(), 'baton-postgres-'));
  const user = unprivilegedUser();
  if (user) chownSync(folder, user.uid, user.gid);
  const data = join(folder, 'data');
  const run = (tool: string, ...args: string[]) =>
    void execFileSync(join(binaries, tool), ['-D', data, ...args], {
      ...user,
      cwd: folder,
      stdio: 'pipe',
    });

  const port = await freePort();
  const options = `-p ${port} -h 127.0.0.1 -k ${folder} -N 300 ${durable ? '' : THROWAWAY}`;
  const cluster: Cluster = {
    url: `postgres://baton@127.0.0.1:${port}/postgres`,
    data,
    isRunning: () => existsSync(join(data, 'postmaster.pid')),
    start: () => run('pg_ctl', '-w', '-l', join(folder, 'log'), '-o', options, 'start'),
    stop: (mode = 'fast') => run('pg_ctl', '-w', '-m', mode, 'stop'),
    destroy() {
      if (cluster.isRunning()) cluster.stop('immediate');
      rmSync(folder, { recursive: true, force: true });
    },
  };
  run('initdb', '-U', 'baton', '-A', 'trust', '-E', 'UTF8', '--no-locale', '--no-sync');
  cluster.start();
  return cluster;
}
