import { presentToken, type TokenState } from '../../extensions/access/api.ts';
import { forbidden, unavailable } from '../../kernel/errors.ts';
import type { TokenRow } from '../../store/schema/access.ts';
import type { Store } from '../../store/store.ts';

const PROBLEMS: Record<Exclude<TokenState, 'active'> | 'absent' | 'unknown', string> = {
  absent: 'This needs a token, sent as "Authorization: Bearer TOKEN".',
  unknown: 'That token is not one of this workspace.',
  expired: 'That token has expired.',
  revoked: 'That token was revoked.',
};

/** Only a header will do: browsers send a cookie unasked, and proxies log a query string. */
export async function authenticate(store: Store, authorization = ''): Promise<TokenRow> {
  const secret = /^Bearer +(\S+)$/i.exec(authorization)?.[1];
  if (secret === undefined) throw unauthenticated('absent');
  const presented = await presentToken(store, secret).catch((cause: unknown) => {
    // The failure names the database's address, which is not for a stranger. The log has it.
    const message = 'The server cannot reach its database. Repeat the call.';
    throw Object.assign(unavailable('DATABASE_UNAVAILABLE', message), { cause });
  });
  if (presented?.state === 'active') return presented.token;
  throw unauthenticated(presented?.state ?? 'unknown');
}

function unauthenticated(reason: keyof typeof PROBLEMS) {
  const message = `${PROBLEMS[reason]} \`baton token create\` makes one.`;
  return forbidden('UNAUTHENTICATED', message, { reason });
}
