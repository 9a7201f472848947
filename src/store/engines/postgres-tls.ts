import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { invalid, messageOf } from '../../kernel/errors.ts';

/** For each `sslmode` of psql's, the driver's modes to try in turn. */
const ATTEMPTS = new Map([
  ['disable', ['disable']],
  ['allow', ['disable', 'require']],
  ['prefer', ['require', 'disable']],
  ['require', ['require']],
  ['verify-ca', ['verify-ca']],
  ['verify-full', ['verify-full']],
]);

/**
 * The URLs that make the driver connect as psql would. Left to itself, it reads `require` as
 * `verify-full`, and never falls back from one kind of connection to the other.
 */
export function urlsToTry(url: string): string[] {
  const start = url.indexOf('?');
  const given = new URLSearchParams(start < 0 ? '' : url.slice(start));
  const named = given.get('sslmode') || process.env.PGSSLMODE;
  // These are the driver's own ways to ask for TLS, and keep the meaning that it gives them.
  const hasOwnTerms = ['ssl', 'sslcert', 'sslrootcert', 'sslnegotiation'].some((name) =>
    given.has(name),
  );
  const root = given.get('sslrootcert') || process.env.PGSSLROOTCERT || defaultRootCertificate();
  const isSystemRoot = root === 'system';
  if (named === 'no-verify' || (!named && hasOwnTerms && !isSystemRoot)) return [url];

  const modes = ATTEMPTS.get(isSystemRoot ? 'verify-full' : named || 'allow');
  if (!modes) {
    const known = [...ATTEMPTS.keys()].join(', ');
    throw invalid('INVALID_DATABASE', `sslmode is "${named}". It must be one of ${known}.`);
  }
  return modes.map((sslmode) => {
    const sslrootcert = isSystemRoot || sslmode === 'disable' ? '' : root;
    const terms = new URLSearchParams({ sslmode, sslrootcert, uselibpqcompat: 'true' });
    // Of two parameters with one name, the driver takes the last.
    return `${url}${start < 0 ? '?' : '&'}${terms}`;
  });
}

function defaultRootCertificate(): string {
  const path = join(homedir(), '.postgresql', 'root.crt');
  return existsSync(path) ? path : '';
}

/** Whether a connection failed for having TLS or for lacking it, so that the other kind may work. */
export function isAboutTls(error: unknown): boolean {
  return error instanceof Error && /\b(SSL|TLS|encryption)\b/.test(messageOf(error.cause));
}
