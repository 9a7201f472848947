import { execFileSync } from 'node:child_process';
import { chmodSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import pg from 'pg';
import { describe, expect, onTestFinished, test } from 'vitest';
import { freePort, startCluster, unprivilegedUser } from '../support/postgres.ts';
import { newProject, POSTGRES, refusal } from '../support/project.ts';
import { scratchFolder } from '../support/repository.ts';
import { findProgram, startService } from '../support/services.ts';

const PGBOUNCER = findProgram('pgbouncer');

async function addTask(project, database: string) {
  const hub = await project.hub({ database, remote: true });
  return (await hub.call('enqueue_task', { description: 'Connect' })).task_id;
}

describe.skipIf(!POSTGRES)('sslmode', () => {
  test('means what it does to psql, on a server that insists on TLS', async () => {
    const cluster = await startCluster();
    onTestFinished(() => cluster.destroy());
    cluster.stop();
    const { data, url } = cluster;
    const request = 'req -x509 -nodes -newkey rsa:2048 -subj /CN=db.example.test';
    execFileSync('openssl', `${request} -keyout server.key -out server.crt`.split(' '), {
      ...unprivilegedUser(),
      cwd: data,
      stdio: 'pipe',
    });
    chmodSync(join(data, 'server.key'), 0o600);
    writeFileSync(join(data, 'postgresql.auto.conf'), 'ssl = on\n');
    writeFileSync(join(data, 'pg_hba.conf'), 'hostssl all all 127.0.0.1/32 trust\n');
    cluster.start();
    const project = newProject();
    const root = `sslrootcert=${join(data, 'server.crt')}`;

    for (const query of ['', '?sslmode=prefer', '?sslmode=require', `?sslmode=verify-ca&${root}`]) {
      expect(await addTask(project, url + query), query).toMatch(/^TASK-/);
    }
    for (const [query, cause] of [
      ['sslmode=disable', 'pg_hba.conf'],
      ['sslmode=verify-full', 'self-signed'],
      ['sslrootcert=system', 'self-signed'],
      [`sslmode=verify-full&${root}`, 'does not match'],
      ['sslmode=verify-ca', 'sslrootcert'],
      ['sslmode=requir', 'must be one of'],
    ]) {
      const error = await refusal(addTask(project, `${url}?${query}`));
      expect(error.message, query).toContain(cause);
      expect(error.code, query).toMatch(/DATABASE/);
    }
  });

  test('lets prefer do without TLS, but not require', async () => {
    const project = newProject();

    expect(await addTask(project, `${POSTGRES}?sslmode=prefer`)).toBe('TASK-001');
    const error = await refusal(addTask(project, `${POSTGRES}?sslmode=require`));
    expect(error.message).toContain('does not support SSL');
  });
});

test.skipIf(!POSTGRES || !PGBOUNCER)(
  'PgBouncer works in session mode, and is refused untouched in transaction mode',
  async () => {
    const server = new URL(POSTGRES);
    const target = `host=${server.hostname} port=${server.port} user=${server.username} dbname=${server.pathname.slice(1)}`;
    const port = await freePort();
    const settings = join(scratchFolder(), 'pgbouncer.ini');
    chmodSync(dirname(settings), 0o755);
    writeFileSync(
      settings,
      `[databases]
session = ${target} pool_mode=session
transaction = ${target} pool_mode=transaction
[pgbouncer]
listen_addr = 127.0.0.1
listen_port = ${port}
unix_socket_dir =
auth_type = any
`,
    );
    await startService(PGBOUNCER, [settings], port, unprivilegedUser());
    const pool = (name: string) => `postgres://baton@127.0.0.1:${port}/${name}`;
    const project = newProject();

    expect(await addTask(project, pool('session'))).toBe('TASK-001');
    expect((await refusal(addTask(project, pool('transaction')))).code).toBe('DATABASE_POOLED');

    const neighbour = new pg.Client(pool('transaction'));
    await neighbour.connect();
    const { rows } = await neighbour.query('show search_path');
    await neighbour.end();
    expect(rows).toEqual([{ search_path: '"$user", public' }]);
  },
);
