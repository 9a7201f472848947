import { readdirSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import * as z from 'zod';
import { DAY, MINUTE } from '../../../kernel/clock.ts';
import { statIfPresent, writeFileAtomically } from '../../../kernel/files.ts';
import { sha256 } from '../../../kernel/ids.ts';

const TIMEOUT = MINUTE;
const CACHE_LIFETIME = 7 * DAY;
/** Anything shorter is no real token, and replacing it could damage ordinary words. */
const SHORTEST_TOKEN = 16;

const storedReply = z.object({
  etag: z.string(),
  headers: z.record(z.string(), z.string()),
  text: z.string(),
});

export interface Transport {
  apiUrl: string;
  secret: string;
  /** Holds the last reply for each address. On disk, so that a short-lived command gains too. */
  cacheFolder: string;
  signal: AbortSignal;
}

/**
 * The `fetch` beneath Octokit. Reads are conditional, since GitHub does not count a "not modified"
 * against the rate limit, and the token is taken out of all text in both directions.
 */
export function createFetch({ apiUrl, secret, cacheFolder, signal }: Transport) {
  const masked = (text: string) =>
    secret.length < SHORTEST_TOKEN ? text : text.replaceAll(secret, '[masked]');
  forgetOldReplies(cacheFolder);

  return async (url: string, request: RequestInit): Promise<Response> => {
    // The address of a list's next page is the server's word, and the token would go with it.
    if (new URL(url).origin !== new URL(apiUrl).origin) {
      throw new Error(`it points on to ${new URL(url).origin}, which is not github.api_url`);
    }
    const file = join(cacheFolder, sha256(url));
    const stored = request.method === 'GET' ? readReply(file) : undefined;
    const response = await fetch(url, {
      ...request,
      headers: { ...request.headers, ...(stored && { 'if-none-match': stored.etag }) },
      body: typeof request.body === 'string' ? masked(request.body) : undefined,
      signal: AbortSignal.any([signal, AbortSignal.timeout(TIMEOUT)]),
    });
    const headers = Object.fromEntries(response.headers);
    const text = masked(await response.text());
    if (stored && response.status === 304) {
      return replyFrom(url, stored.text, { headers: { ...stored.headers, ...headers } });
    }
    const { etag, link, 'content-type': type = '' } = headers;
    // A page that is full can gain a successor while its own content, and so its tag, stays the same.
    const mayGainPage = !link?.includes('rel="next"') && isFullPage(url, text);
    if (request.method === 'GET' && response.ok && etag && type.includes('json') && !mayGainPage) {
      const kept = { 'content-type': type, ...(link && { link }) };
      writeFileAtomically(file, JSON.stringify({ etag, headers: kept, text }));
    }
    return replyFrom(url, text, { status: response.status, headers });
  };
}

/** The paging plugin reads a reply's address, which the constructor cannot set. */
function replyFrom(url: string, text: string, init: ResponseInit): Response {
  return Object.defineProperty(new Response(text || null, init), 'url', { value: url });
}

function isFullPage(url: string, text: string): boolean {
  const size = Number(new URL(url).searchParams.get('per_page'));
  return size > 0 && text.startsWith('[') && JSON.parse(text).length >= size;
}

function readReply(file: string) {
  try {
    return storedReply.parse(JSON.parse(readFileSync(file, 'utf8')));
  } catch {
    return undefined;
  }
}

function forgetOldReplies(folder: string): void {
  for (const name of statIfPresent(folder) ? readdirSync(folder) : []) {
    const file = join(folder, name);
    const age = Date.now() - (statIfPresent(file)?.mtimeMs ?? Date.now());
    if (age > CACHE_LIFETIME) rmSync(file, { force: true });
  }
}
