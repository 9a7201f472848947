import * as z from 'zod';
import { name } from '../../engine/fields.ts';
import { defineOperation, ROLES } from '../../engine/operation.ts';
import { DAY, isoTime, isoTimeOrNull } from '../../kernel/clock.ts';
import { VERSION } from '../../kernel/version.ts';
import type { TokenRow } from '../../store/schema/access.ts';
import {
  allTokens,
  issueToken,
  requireToken,
  stateOfToken,
  TOKEN_STATES,
  withdrawToken,
} from './tokens.ts';

const tokenView = z.object({
  token_id: z.string(),
  name: z.string(),
  role: z.enum(ROLES),
  state: z.enum(TOKEN_STATES),
  created_by: z.string(),
  created_at: z.string(),
  expires_at: z.string().nullable(),
  last_used_at: z.string().nullable().describe('To the nearest five minutes.'),
});

function viewToken(token: TokenRow, now: number): z.output<typeof tokenView> {
  return {
    token_id: token.id,
    name: token.name,
    role: token.role,
    state: stateOfToken(token, now),
    created_by: token.created_by,
    created_at: isoTime(token.created_at),
    expires_at: isoTimeOrNull(token.expires_at),
    last_used_at: isoTimeOrNull(token.last_used_at),
  };
}

export const createToken = defineOperation({
  name: 'create_token',
  description: "Make a token for this workspace's servers. Its secret is shown this once.",
  role: 'admin',
  input: z.object({
    name: name.optional().describe('Who uses it, as the history will show. Default: its role.'),
    role: z
      .enum(ROLES)
      .default('agent')
      .describe('A viewer reads, an agent works, an admin decides.'),
    expires_in_days: z.number().positive().max(3650).optional().describe('Default: never.'),
  }),
  output: tokenView.extend({
    token: z.string().describe('The secret, to send as a bearer token.'),
  }),
  handler: (ctx, { name, role, expires_in_days }) =>
    ctx.write(async (tx) => {
      const expires_at = expires_in_days ? tx.now + Math.round(expires_in_days * DAY) : null;
      const { token, secret } = await issueToken(tx, { name: name ?? role, role, expires_at });
      return { ...viewToken(token, tx.now), token: secret };
    }),
});

export const listTokens = defineOperation({
  name: 'list_tokens',
  description: "List this workspace's tokens, without their secrets.",
  role: 'admin',
  input: z.object({ all: z.boolean().default(false).describe('Also expired and revoked ones.') }),
  output: z.object({ total: z.number(), tokens: z.array(tokenView) }),
  async handler({ store }, { all }) {
    const now = await store.now();
    const views = (await allTokens(store)).map((token) => viewToken(token, now));
    const tokens = views.filter(({ state }) => all || state === 'active');
    return { total: tokens.length, tokens };
  },
});

export const revokeToken = defineOperation({
  name: 'revoke_token',
  description: 'End a token, at once and on every server.',
  role: 'admin',
  input: z.object({ token: name.describe("The token's id, its name, or its secret.") }),
  output: tokenView,
  handler: (ctx, { token }) =>
    ctx.write(async (tx) =>
      viewToken(await withdrawToken(tx, await requireToken(tx, token)), tx.now),
    ),
});

export const getCaller = defineOperation({
  name: 'get_caller',
  description: 'Who the caller is to Baton: its name, its role and its workspace.',
  role: 'viewer',
  input: z.object({}),
  output: z.object({
    name: z.string(),
    role: z.enum(ROLES),
    workspace: z.string(),
    version: z.string().describe("Baton's version."),
  }),
  handler: async ({ caller, repository }) => ({
    name: caller.actor,
    role: caller.role,
    workspace: repository.name,
    version: VERSION,
  }),
});
