import { randomBytes } from 'node:crypto';
import type { Tx } from '../../engine/context.ts';
import { MINUTE } from '../../kernel/clock.ts';
import { invalid, missing } from '../../kernel/errors.ts';
import { sha256 } from '../../kernel/ids.ts';
import { didYouMean } from '../../kernel/text.ts';
import { nextNumberedId } from '../../store/counters.ts';
import type { TokenRow } from '../../store/schema/access.ts';
import { compiled, type Reader } from '../../store/sql.ts';
import type { Store } from '../../store/store.ts';

declare module '../../engine/events.ts' {
  interface EventData {
    'token.created': { token_id: string; name: string; role: TokenRow['role'] };
    'token.revoked': { token_id: string; name: string };
  }
}

export const TOKEN_STATES = ['active', 'expired', 'revoked'] as const;
export type TokenState = (typeof TOKEN_STATES)[number];

/** Recording every use would turn each read into a write. */
const USE_PRECISION = 5 * MINUTE;

export function stateOfToken(token: TokenRow, now: number): TokenState {
  if (token.revoked_at !== null) return 'revoked';
  return token.expires_at !== null && token.expires_at <= now ? 'expired' : 'active';
}

/** The secret exists only in what this returns. */
export async function issueToken(tx: Tx, draft: Pick<TokenRow, 'name' | 'role' | 'expires_at'>) {
  const secret = `baton_${randomBytes(24).toString('hex')}`;
  const token = await tx.db
    .insertInto('tokens')
    .values({
      ...draft,
      id: await nextNumberedId(tx, 'TOKEN'),
      hash: sha256(secret),
      created_by: tx.ctx.actor,
      created_at: tx.now,
    })
    .returningAll()
    .executeTakeFirstOrThrow();
  const data = { token_id: token.id, name: token.name, role: token.role };
  await tx.emit({ type: 'token.created', data });
  return { token, secret };
}

export async function withdrawToken(tx: Tx, token: TokenRow): Promise<TokenRow> {
  if (token.revoked_at !== null) return token;
  await tx.db
    .updateTable('tokens')
    .set({ revoked_at: tx.now })
    .where('id', '=', token.id)
    .execute();
  await tx.emit({ type: 'token.revoked', data: { token_id: token.id, name: token.name } });
  return { ...token, revoked_at: tx.now };
}

/** Oldest first. */
export function allTokens(reader: Reader): Promise<TokenRow[]> {
  return reader.db.selectFrom('tokens').selectAll().orderBy('created_at').orderBy('id').execute();
}

/** By id, by the secret itself (for one that has leaked), or by a name that one active token has. */
export async function requireToken(tx: Tx, reference: string): Promise<TokenRow> {
  const tokens = await allTokens(tx);
  const exact = tokens.find(
    ({ id, hash }) => id === reference.toUpperCase() || hash === sha256(reference),
  );
  if (exact) return exact;
  const named = tokens.filter(({ name }) => name === reference);
  const active = named.filter((token) => stateOfToken(token, tx.now) === 'active');
  if (active.length > 1) {
    const ids = active.map(({ id }) => id).join(', ');
    throw invalid('AMBIGUOUS_TOKEN', `${ids} are all named "${reference}". Give one id.`);
  }
  const found = active[0] ?? named.at(-1);
  if (found) return found;
  const known = tokens.flatMap(({ id, name }) => [id, name]);
  const advice = didYouMean(reference, known) || ' `baton token list` shows them.';
  throw missing('TOKEN_NOT_FOUND', `No token has that id, name or secret.${advice}`);
}

const selectByHash = compiled((db, { hash }: { hash: string }) =>
  db.selectFrom('tokens').selectAll().where('hash', '=', hash),
);

/** Never cached, so that revoking a token takes effect at once on every server. */
export async function presentToken(store: Store, secret: string) {
  const [token] = await selectByHash(store, { hash: sha256(secret) });
  if (!token) return undefined;
  const now = await store.now();
  const state = stateOfToken(token, now);
  if (state === 'active' && now - (token.last_used_at ?? 0) > USE_PRECISION) {
    await store.transact('shared', ({ db }) =>
      db.updateTable('tokens').set({ last_used_at: now }).where('id', '=', token.id).execute(),
    );
  }
  return { token, state };
}
