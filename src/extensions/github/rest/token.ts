import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { SECOND } from '../../../kernel/clock.ts';
import { unavailable } from '../../../kernel/errors.ts';

export interface Token {
  secret: string;
  /** Where it came from, which is all that a message may say of it. */
  source: string;
}

/** The token stays in memory. It never joins the environment, which agents and checks inherit. */
export async function findToken(host: string): Promise<Token> {
  for (const source of ['GH_TOKEN', 'GITHUB_TOKEN']) {
    const secret = process.env[source]?.trim();
    if (secret) return checked({ secret, source });
  }
  const asking = promisify(execFile)('gh', ['auth', 'token', '--hostname', host], {
    timeout: 20 * SECOND,
  });
  const secret = (await asking.catch(() => undefined))?.stdout.trim();
  if (secret) return checked({ secret, source: '`gh auth token`' });
  throw unavailable(
    'NO_GITHUB_TOKEN',
    `There is no token for ${host}. Set GH_TOKEN or GITHUB_TOKEN, or run \`gh auth login\`.`,
  );
}

/** `fetch` would refuse such a header with an error that quotes it. */
function checked(token: Token): Token {
  if (/^[!-~]+$/.test(token.secret)) return token;
  throw unavailable(
    'NO_GITHUB_TOKEN',
    `${token.source} gives no token: it has spaces, line ends or other stray characters. Copy it again.`,
  );
}
