import { formatDuration, isoTime } from '../../../kernel/clock.ts';
import { listAt, valueAt } from '../../../kernel/collections.ts';
import { BatonError, messageOf, refused, unavailable } from '../../../kernel/errors.ts';
import { maskSecrets } from '../../../kernel/secrets.ts';
import { clip, oneLine } from '../../../kernel/text.ts';
import type { Site } from './site.ts';

const REPEAT = 'Your local work is not affected, and it is safe to try again.';

export interface FailedRequest {
  site: Site;
  tokenSource: string;
  /** Such as `POST /repos/acme/shop/pulls`. */
  request: string;
}

/** Turns Octokit's error, which holds the whole request, into one that names the cause. */
export function explainFailure(error: unknown, { site, tokenSource, request }: FailedRequest) {
  const response = valueAt(error, 'response');
  if (response === undefined) {
    const message = `GitHub cannot be reached at ${site.apiUrl}: ${brief(messageOf(error))}.`;
    return unavailable('GITHUB_UNREACHABLE', `${message} ${REPEAT}`);
  }
  const status = Number(valueAt(response, 'status'));
  const words = brief(reasonsIn(valueAt(response, 'data')).join(': '));
  const answer = `${status}${words && `, ${words}`}`;
  const token = `the token from ${tokenSource}`;
  const details = { status };
  if (status === 401) {
    const message = `GitHub does not accept ${token} (${answer}). It may have expired; give Baton a new one.`;
    return unavailable('GITHUB_BAD_TOKEN', message, details);
  }
  if (status === 403) {
    const needed = valueAt(response, 'headers', 'x-accepted-github-permissions');
    const advice = needed
      ? `It needs ${brief(String(needed))}.`
      : '`baton doctor` checks its rights.';
    const message = `GitHub does not allow ${request} with ${token} (${answer}). ${advice}`;
    return refused('GITHUB_FORBIDDEN', message, details);
  }
  if (status === 404 || status === 410) {
    const advice = `Check that ${site.repo} is the repository, and that ${token} may see it.`;
    return refused('GITHUB_NOT_FOUND', `GitHub finds nothing for ${request}. ${advice}`, details);
  }
  if (status < 500)
    return refused('GITHUB_REFUSED', `GitHub refused ${request} (${answer}).`, details);
  return unavailable(
    'GITHUB_FAILED',
    `GitHub failed on ${request} (${answer}). ${REPEAT}`,
    details,
  );
}

export function rateLimited(resumesAt: number, now: number): BatonError {
  const wait = formatDuration(resumesAt - now);
  return unavailable(
    'GITHUB_RATE_LIMITED',
    `GitHub's rate limit is used up, and Baton will ask it nothing for ${wait}. ${REPEAT}`,
    { resumes_at: isoTime(resumesAt) },
  );
}

/** Undefined if GitHub answers with one of these statuses. */
export async function unless<T>(statuses: readonly number[], request: Promise<T>) {
  try {
    return await request;
  } catch (error) {
    const status = error instanceof BatonError ? Number(error.details.status) : 0;
    if (statuses.includes(status)) return undefined;
    throw error;
  }
}

export const GONE = [404, 410];

function reasonsIn(data: unknown): string[] {
  const reasons = listAt(data, 'errors').map((entry) =>
    typeof entry === 'string'
      ? entry
      : (valueAt(entry, 'message') ?? `${valueAt(entry, 'field')} is ${valueAt(entry, 'code')}`),
  );
  return [valueAt(data, 'message'), ...reasons].filter((reason) => typeof reason === 'string');
}

function brief(text: string): string {
  return clip(oneLine(maskSecrets(text)), 300).replace(/\.$/, '');
}
