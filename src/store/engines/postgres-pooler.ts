import pg from 'pg';
import { invalid } from '../../kernel/errors.ts';

/**
 * Refuses a pooler that lends a server's session for one transaction at a time. Baton's `search_path`
 * would stay behind there for other programs, and its own queries would run in theirs. So this must
 * come before anything is set.
 */
export async function assertOwnSession(client: pg.ClientBase, connection: pg.ClientConfig) {
  const first = await serverProcessOf(client);
  // A server greets a client with its process id, whereas a pooler makes one up.
  if ('processID' in client && client.processID === first) return;

  const other = new pg.Client(connection).on('error', () => {});
  try {
    await other.connect();
    const second = await serverProcessOf(other);
    let isShared = second === first;
    // Each asks twice in a row, which also shows a pooler that gives out its sessions in turn.
    for (const asker of [other, client, client, other]) {
      isShared ||= (await serverProcessOf(asker)) !== (asker === client ? first : second);
    }
    if (!isShared) return;
  } finally {
    await other.end();
  }
  throw invalid(
    'DATABASE_POOLED',
    'BATON_DB names a pooler that shares sessions between clients, as PgBouncer does in ' +
      'transaction mode. Connect to PostgreSQL directly, or use a pool with pool_mode=session.',
  );
}

async function serverProcessOf(client: pg.ClientBase): Promise<number | undefined> {
  const { rows } = await client.query<{ id: number }>('select pg_backend_pid() as id');
  return rows[0]?.id;
}
