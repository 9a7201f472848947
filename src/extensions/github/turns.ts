import type { Context, Tx } from '../../engine/context.ts';
import { hasDied, thisProcess, whileRenewing } from '../../engine/leases.ts';
import { MINUTE, pause } from '../../kernel/clock.ts';
import { refused } from '../../kernel/errors.ts';
import { randomId } from '../../kernel/ids.ts';
import type { GithubTurnRow } from '../../store/schema/github.ts';
import { Github } from './rest/client.ts';
import { rateLimited } from './rest/failures.ts';
import { findSite, type Site } from './rest/site.ts';

const LEASE = MINUTE;
const LOOK_AGAIN = 200;

type Work<T> = (github: Github) => Promise<T>;

/**
 * GitHub has no way to make a post only once, so processes take turns: each looks at what is there,
 * and adds what is missing. This waits for the turn.
 */
export async function withGithub<T>(ctx: Context, work: Work<T>): Promise<T> {
  const site = await findSite(ctx);
  while (!ctx.signal.aborted) {
    const leaseId = await ctx.write(async (tx) => {
      const turn = await readTurn(tx, site);
      if (turn.resumes_at > tx.now) throw rateLimited(turn.resumes_at, tx.now);
      return take(tx, turn);
    });
    if (leaseId) return holding(ctx, site, leaseId, work);
    ctx.progress({ message: 'Waiting for another Baton that is talking to GitHub' });
    await pause(LOOK_AGAIN, ctx.signal);
  }
  throw refused('INTERRUPTED', 'Interrupted. Nothing was sent to GitHub.');
}

/** False, with nothing done, if any process is at work, has polled within the interval, or was told to wait. */
export async function pollingTurn(ctx: Context, interval: number, work: Work<void>) {
  const site = await findSite(ctx);
  const leaseId = await ctx.write(async (tx) => {
    const turn = await readTurn(tx, site);
    const isDue = tx.now >= Math.max(turn.polled_at + interval, turn.resumes_at);
    return isDue ? take(tx, { ...turn, polled_at: tx.now }) : undefined;
  });
  if (leaseId) await holding(ctx, site, leaseId, work);
  return leaseId !== undefined;
}

async function readTurn(tx: Tx, { repo }: Site): Promise<GithubTurnRow> {
  const turns = tx.db.selectFrom('github_turns').selectAll();
  const free = {
    lease_id: null,
    host: null,
    pid: null,
    expires_at: 0,
    polled_at: 0,
    resumes_at: 0,
  };
  return (await turns.where('repo', '=', repo).executeTakeFirst()) ?? { repo, ...free };
}

async function take(tx: Tx, turn: GithubTurnRow): Promise<string | undefined> {
  if (turn.expires_at > tx.now && !hasDied(tx.ctx, turn)) return undefined;
  const lease_id = randomId('turn');
  const taken = { ...turn, ...thisProcess(tx.ctx), lease_id, expires_at: tx.now + LEASE };
  await tx.db
    .insertInto('github_turns')
    .values(taken)
    .onConflict((conflict) => conflict.column('repo').doUpdateSet(taken))
    .execute();
  return lease_id;
}

async function holding<T>(ctx: Context, site: Site, leaseId: string, work: Work<T>): Promise<T> {
  const change = async (tx: Tx, changes: Partial<GithubTurnRow>) => {
    const ours = tx.db.updateTable('github_turns').where('lease_id', '=', leaseId);
    return (await ours.set(changes).returning('repo').execute()).length > 0;
  };
  const renew = (tx: Tx, expires_at: number) => change(tx, { expires_at });
  let github: Github | undefined;
  try {
    const lease = { what: 'Keeping the turn at GitHub', duration: LEASE, renew };
    return await whileRenewing(ctx, lease, async (lost) => {
      github = await Github.open(ctx, site, AbortSignal.any([ctx.signal, lost]));
      return work(github);
    });
  } finally {
    const wait = (github?.resumesAt ?? 0) - Date.now();
    await ctx.write((tx) =>
      change(tx, { lease_id: null, expires_at: 0, resumes_at: wait > 0 ? tx.now + wait : 0 }),
    );
  }
}
