import { isIP } from 'node:net';
import { hostname } from 'node:os';
import { forbidden, invalid } from '../../kernel/errors.ts';
import { clip } from '../../kernel/text.ts';

const LOOPBACK = /^(localhost|127(\.\d+){3}|\[?::1\]?)$/;

export function isLoopback(host: string): boolean {
  return LOOPBACK.test(host);
}

function parseUrl(text: string): URL | undefined {
  return URL.canParse(text) ? new URL(text) : undefined;
}

/** People give `baton.example.com`, with or without a scheme and a port. */
function nameIn(given: string): string {
  const name = parseUrl(given.includes('://') ? given : `http://${given}`)?.hostname;
  if (name && !name.includes('*')) return name;
  throw invalid('INVALID_ARGUMENT', `"${given}" is not a host name, such as baton.example.com.`);
}

/**
 * Any page that the user visits can send requests to this server, and by re-pointing its own DNS
 * name can even read the answers. Its Origin, or its name in Host, gives it away.
 */
export function hostGuard(boundTo: string, allowedHosts: readonly string[]) {
  const allowed = new Set(allowedHosts.map(nameIn));
  const ownNames = [boundTo, hostname()].map((name) => name.toLowerCase());
  // An address cannot be re-pointed, so a server that faces the network may be called by any.
  const isThisMachine = (name: string) =>
    isLoopback(name) ||
    (!isLoopback(boundTo) && (ownNames.includes(name) || isIP(name.replace(/^\[|\]$/g, '')) > 0));

  return (hostHeader = '', originHeader?: string): void => {
    const host = /^[\w.:[\]-]+$/.test(hostHeader) ? parseUrl(`http://${hostHeader}`) : undefined;
    if (!host || !(allowed.has(host.hostname) || isThisMachine(host.hostname))) {
      throw forbidden(
        'HOST_NOT_ALLOWED',
        `This server does not answer to "${clip(hostHeader, 100)}". If that name is its own, ` +
          'start it with --allow-host and the name.',
      );
    }
    if (originHeader === undefined) return;
    const origin = parseUrl(originHeader);
    if (origin && (allowed.has(origin.hostname) || isSameServer(origin, host))) return;
    throw forbidden(
      'ORIGIN_NOT_ALLOWED',
      `Pages from "${clip(originHeader, 100)}" may not call this server. Use its own page.`,
    );
  };
}

function isSameServer(origin: URL, host: URL): boolean {
  const areBothLoopback = isLoopback(origin.hostname) && isLoopback(host.hostname);
  return origin.port === host.port && (areBothLoopback || origin.hostname === host.hostname);
}
