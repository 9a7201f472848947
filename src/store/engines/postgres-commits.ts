import { pause, SECOND } from '../../kernel/clock.ts';
import { unavailable } from '../../kernel/errors.ts';
import type { Execute } from './engine.ts';

export const TRANSACTION_ID = 'pg_current_xact_id()::text';

/** Changes when the server recovers from a crash, after which it may give out an id again. */
export const SERVER_LIFE = 'pg_stat_get_bgwriter_stat_reset_time()::text';

const MAX_WAIT_MS = 5 * SECOND;

/** A commit that was sent to the server. */
export interface SentCommit {
  id: string;
  life: string | null | undefined;
}

/**
 * A connection that breaks during a commit leaves no word of its outcome. An error must mean that
 * nothing changed, so this asks the server, and says so plainly if the server cannot tell.
 */
export async function wasCommitted(read: Execute, { id, life }: SentCommit): Promise<boolean> {
  const question = `select case when ${SERVER_LIFE} is not distinct from $1::text
    then pg_xact_status($2::xid8) end as status`;
  const deadline = performance.now() + MAX_WAIT_MS;
  while (performance.now() < deadline) {
    const answer = await read(question, [life, id]).catch(() => undefined);
    const [{ status = 'in progress' } = {}] = (answer?.rows ?? []) as { status?: string | null }[];
    if (status === null) break;
    if (status !== 'in progress') return status === 'committed';
    await pause(100);
  }
  throw unavailable(
    'OUTCOME_UNKNOWN',
    'PostgreSQL went away while it was committing, so the change may or may not have been made. ' +
      'Once it is back, repeat the call or look at the task.',
  );
}
