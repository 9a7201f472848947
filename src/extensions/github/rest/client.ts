import { join } from 'node:path';
import { Octokit } from '@octokit/core';
import { paginateRest } from '@octokit/plugin-paginate-rest';
import { retry } from '@octokit/plugin-retry';
import { throttling } from '@octokit/plugin-throttling';
import Bottleneck from 'bottleneck';
import type { Context } from '../../../engine/context.ts';
import { MINUTE, pause, SECOND } from '../../../kernel/clock.ts';
import { valueAt } from '../../../kernel/collections.ts';
import { refused } from '../../../kernel/errors.ts';
import { VERSION } from '../../../kernel/version.ts';
import { explainFailure, GONE, rateLimited, unless } from './failures.ts';
import type { Site } from './site.ts';
import { findToken, type Token } from './token.ts';
import { createFetch } from './transport.ts';

/** A rate limit that lasts longer ends the work, which the next poll or command takes up. */
const LONGEST_WAIT = MINUTE;
const MOST_WAITS = 2;

/** The throttling plugin knows a secondary limit only by its wording, and not by `Retry-After`. */
function recogniseRetryAfter(octokit: Octokit): void {
  octokit.hook.error('request', (error) => {
    const namesWait = valueAt(error, 'response', 'headers', 'retry-after') !== undefined;
    const isPrimary = valueAt(error, 'response', 'headers', 'x-ratelimit-remaining') === '0';
    if (namesWait || (valueAt(error, 'status') === 429 && !isPrimary)) {
      error.message = `secondary rate limit: ${error.message}`;
    }
    throw error;
  });
}

const Rest = Octokit.plugin(recogniseRetryAfter, paginateRest, retry, throttling);

export type Author = { login: string; type?: string } | null | undefined;

/** One spell of work with one repository. Its requests fail only with a `BatonError`. */
export class Github {
  readonly site: Site;
  readonly tokenSource: string;
  readonly rest: InstanceType<typeof Rest>;
  /** The arguments that name the repository, for one thing and for a list. */
  readonly one: { owner: string; repo: string };
  readonly all: { owner: string; repo: string; per_page: number };
  /** When the rate limit ends, once one has proved too long to wait for. */
  resumesAt: number | undefined;
  readonly #writers = new Map<string, boolean>();
  #login: Promise<string | undefined> | undefined;

  static async open(ctx: Context, site: Site, signal = ctx.signal): Promise<Github> {
    return new Github(ctx, site, await findToken(site.host), signal);
  }

  private constructor(ctx: Context, site: Site, token: Token, signal: AbortSignal) {
    const { apiUrl } = site;
    const [owner = '', repo = ''] = site.repo.split('/');
    this.site = site;
    this.tokenSource = token.source;
    this.one = { owner, repo };
    this.all = { owner, repo, per_page: 100 };

    // The wait is made here and not by the plugin, so that Ctrl-C can end it.
    const waitOut = async (seconds: number, _request: unknown, _rest: unknown, waits: number) => {
      if (seconds * SECOND > LONGEST_WAIT || waits >= MOST_WAITS) {
        this.resumesAt = Date.now() + seconds * SECOND;
        return false;
      }
      ctx.progress({ message: `Waiting ${seconds}s for GitHub's rate limit` });
      await pause(seconds * SECOND, signal);
      return !signal.aborted;
    };
    const cacheFolder = join(ctx.repository.stateDir, 'github');
    this.rest = new Rest({
      auth: token.secret,
      baseUrl: apiUrl,
      userAgent: `baton/${VERSION}`,
      request: { fetch: createFetch({ apiUrl, secret: token.secret, cacheFolder, signal }) },
      log: { debug() {}, info() {}, warn() {}, error() {} },
      retry: { retryAfterBaseValue: 200, doNotRetry: [400, 401, 403, 404, 410, 422, 429, 451] },
      throttle: {
        onRateLimit: waitOut,
        onSecondaryRateLimit: waitOut,
        retryAfterBaseValue: 0,
        ...pacingFor(site),
      },
    });
    this.rest.hook.wrap('request', async (send, options) => {
      if (this.resumesAt) throw rateLimited(this.resumesAt, Date.now());
      // A POST whose reply was lost may have worked. Its caller looks before it tries again.
      if (options.method === 'POST') options.request = { ...options.request, retries: 0 };
      try {
        return await send(options);
      } catch (error) {
        if (signal.aborted) throw refused('INTERRUPTED', 'Interrupted. It is safe to try again.');
        if (this.resumesAt) throw rateLimited(this.resumesAt, Date.now());
        const { pathname } = new URL(this.rest.request.endpoint.parse(options).url);
        const request = `${options.method} ${pathname}`;
        throw explainFailure(error, { site, tokenSource: token.source, request });
      }
    });
  }

  /** Only what such a person writes or labels may reach an agent. */
  async hasWriteAccess(author: Author): Promise<boolean> {
    if (!author) return false;
    const username = author.login;
    if (!this.#writers.has(username)) {
      const route = 'GET /repos/{owner}/{repo}/collaborators/{username}/permission';
      const reply = await unless(GONE, this.rest.request(route, { ...this.one, username }));
      const roles = [reply?.data.permission, reply?.data.role_name];
      this.#writers.set(username, roles.includes('admin') || roles.includes('write'));
    }
    return this.#writers.get(username) === true;
  }

  /** Undefined for the token of an app or a workflow, which is no user's. */
  login(): Promise<string | undefined> {
    this.#login ??= unless([403], this.rest.request('GET /user')).then((user) => user?.data.login);
    return this.#login;
  }
}

/** GitHub's own servers want seconds between writes. An Enterprise Server has no such rule by default. */
function pacingFor({ host }: Site) {
  if (host === 'github.com' || host.endsWith('.ghe.com')) return {};
  return { write: new Bottleneck.Group(), notifications: new Bottleneck.Group() };
}
