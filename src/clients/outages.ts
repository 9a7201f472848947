import { DAY, HOUR, MINUTE, SECOND } from '../kernel/clock.ts';
import { sum } from '../kernel/collections.ts';

/** A vendor's refusal to serve, which says nothing about the task. */
export interface Outage {
  /** Time ends a `limit` and an `unavailable`. Only a person can end an `account`. */
  kind: 'limit' | 'unavailable' | 'account';
  message: string;
  /** When the vendor says to come back. */
  resetsAt: number | null;
}

interface Wording {
  kind: Outage['kind'];
  /** Vendors' own phrases, which are telling even among a command's other output. */
  phrases: RegExp;
  /** Words that are telling only in what a client reports as its error. */
  hints: RegExp;
}

/** The first that fits counts. A limit that names its end is a limit, whatever else it offers. */
const WORDINGS: Wording[] = [
  {
    kind: 'account',
    phrases:
      /credit balance is too low|out of (usage )?credits|(hit|reached) (your|the) [\w ]{0,20}spend (cap|limit)|insufficient.(quota|credits|balance)/i,
    hints: /(invalid|incorrect) (x-)?api.key|not logged in|run \/login|unauthorized|\b40[12]\b/i,
  },
  {
    kind: 'limit',
    phrases:
      /usage.?limit|out of (extra )?usage|(hit|reached|exceeded) (your|the) [\w -]{0,20}(limit|quota)|(limit|quota) (is |was |has been )?(reached|exceeded)|rate.?limit(ed|.error)|too many requests|resource.exhausted/i,
    hints: /rate.?limit|quota|\b429\b/i,
  },
  {
    kind: 'unavailable',
    phrases: /model is at capacity|experiencing high demand|API Error: 5\d\d|overloaded.error/i,
    hints:
      /overloaded|at capacity|high demand|server.error|service unavailable|bad gateway|stream disconnected|connection (error|failed|refused)|unable to connect|cannot connect|fetch failed|request timed out|\bE(CONNRESET|CONNREFUSED|NOTFOUND|TIMEDOUT)\b|(\(|(status|code|HTTP)\W{0,3})5\d\d\b/i,
  },
];

/** A conversation or an answer that outgrew the model is the task's trouble, however it is worded. */
const TOO_LONG = /(context|turn|output token)s?( window| length)? limit|prompt is too long/i;

/** Reads what a client gave as the cause of its failure. */
export function outageInError(message: string, now = Date.now()): Outage | null {
  const fits = ({ phrases, hints }: Wording) => phrases.test(message) || hints.test(message);
  return toOutage(WORDINGS.find(fits), message, now);
}

/** Reads a line that may be anything, such as the agent's own words. */
export function outageInOutput(line: string, now = Date.now()): Outage | null {
  const wording = WORDINGS.find(({ phrases }) => phrases.test(line));
  return toOutage(wording, line, now);
}

function toOutage(wording: Wording | undefined, message: string, now: number): Outage | null {
  if (!wording || TOO_LONG.test(message)) return null;
  const resetsAt = timeNamedIn(message, now) ?? delayNamedIn(message, now);
  const kind = wording.kind === 'account' && resetsAt !== null ? 'limit' : wording.kind;
  return { kind, message, resetsAt };
}

const TIME = /try again at (?:(\w{3} \d\d?)(?:st|nd|rd|th)?, (\d{4}) )?(\d\d?:\d\d [AP]M)/i;

/** Codex writes `3:05 PM` for today and `Jan 2nd, 2027 3:05 PM` for later, in this machine's zone. */
function timeNamedIn(message: string, now: number): number | null {
  const [, day, year, time] = TIME.exec(message) ?? [];
  if (!time) return null;
  const date = day ? `${day} ${year}` : new Date(now).toDateString();
  // The seconds are left out, so the limit may last until the end of that minute.
  const end = Date.parse(`${date} ${time}`) + MINUTE;
  return end > now ? end : null;
}

const DELAY = /(?:try again in|retry in|reset after) ((?:[\d.]{1,20} ?[a-z]+ ?){1,4})/i;
const UNITS: Record<string, number> = { d: DAY, h: HOUR, m: MINUTE, ms: 1, s: SECOND };

/** As in `try again in 2 hours 5 minutes` and `reset after 2h5m10s`. */
function delayNamedIn(message: string, now: number): number | null {
  const parts = [...(DELAY.exec(message)?.[1] ?? '').matchAll(/([\d.]{1,20}) ?(ms|[dhms])/g)];
  const delay = sum(parts.map(([, count, unit = '']) => Number(count) * (UNITS[unit] ?? 0)));
  return delay > 0 ? now + delay : null;
}
