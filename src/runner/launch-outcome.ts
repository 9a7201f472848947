import { formatDuration, MINUTE } from '../kernel/clock.ts';
import { clip, clipStart, listSome, oneLine } from '../kernel/text.ts';
import type { TaskProblem } from '../store/schema/queue.ts';
import { type Launch, lastLine } from './launch.ts';
import { EXPLAIN, FAILED, NO_CHANGE } from './prompt.ts';

/** What one launch of an agent came to, before any check has run. */
export type LaunchOutcome =
  | { kind: 'submitted'; notes: string | undefined; explanation?: string | undefined }
  | { kind: 'failed'; problem: TaskProblem }
  | { kind: 'rate_limited'; reason: string; resetsAt: number | null }
  | { kind: 'false_start'; reason: string };

export interface LaunchFacts {
  /** The agent changed a file or made a commit. */
  hasChanged: boolean;
  /** This kind of worker has run before, so its program is there. */
  hasVendorWorked: boolean;
  /** These files have been refused before, so it is for that judge to look again. */
  wasRefused: boolean;
  /** The files hold work that an earlier launch left without submitting it, as by exiting with 1. */
  hasUnjudgedWork: boolean;
  /** The task may be done by talking: planning, validating or coordinating. */
  mayChangeNothing: boolean;
  taskText: string;
}

/** `EX_TEMPFAIL`, by which a command says "not now". */
const TRY_LATER = 75;
const CANNOT_EXECUTE = [126, 127];

const LIMIT_MESSAGE =
  /usage.?limit|(hit|reached|exceeded) (your|the) [\w -]{0,20}(limit|quota)|(limit|quota) (is |was |has been )?(reached|exceeded)|rate.?limit(ed|.error)|too many requests|resource.exhausted/i;
const ABOUT_LIMITS = /limit|quota|throttl|429/i;

/** What follows the marker on the last line that starts with it. A model may dress it in Markdown. */
function declared(marker: string, words: string): string | undefined {
  const lines = words.matchAll(new RegExp(`^[ \\t*\`]*${marker}\\b[*\`:\\s]*(.*)`, 'gm'));
  const said = [...lines].at(-1)?.[1];
  return said === undefined ? undefined : clip(oneLine(said), 2000);
}

/** Exit 0 proves little: every client exits so when its tools were denied or its quota is spent. */
export function judgeLaunch(launch: Launch, facts: LaunchFacts): LaunchOutcome {
  const { report, exitCode } = launch;
  if (launch.timedOut) {
    return failure(launch, 'AGENT_TIMED_OUT', `timed out after ${formatDuration(launch.duration)}`);
  }
  const lastWords = report ? (report.lastMessage ?? '') : launch.output;
  const whyNot = declared(FAILED, lastWords);
  if (whyNot !== undefined) return failure(launch, 'AGENT_GAVE_UP', `gave up: ${whyNot}`);
  const limit = report ? report.rateLimit : limitInPlainOutput(launch, facts);
  if (limit) return { kind: 'rate_limited', reason: limit.message, resetsAt: limit.resetsAt };

  if (exitCode !== 0 || report?.error) {
    const said = report?.error ?? lastLine(launch.output);
    const ending = exitCode === null ? 'was killed' : `exited with ${exitCode}`;
    const reason = said && !said.startsWith('{') ? `${ending}: ${said}` : ending;
    if (neverRan(launch, facts)) return { kind: 'false_start', reason };
    return failure(launch, 'AGENT_CRASHED', reason);
  }

  const notes = report?.lastMessage ? clip(report.lastMessage, 2000) : undefined;
  const explanation = declared(EXPLAIN, lastWords) || undefined;
  if (facts.hasChanged) return { kind: 'submitted', notes, explanation };
  const why = declared(NO_CHANGE, lastWords);
  if (why !== undefined) {
    return { kind: 'submitted', notes: `No change needed: ${why}`, explanation };
  }
  const denied = report?.deniedTools ?? [];
  const hasAnswered = facts.mayChangeNothing && lastWords.trim() !== '' && denied.length === 0;
  if (hasAnswered) return { kind: 'submitted', notes: notes ?? clipStart(lastWords, 2000) };
  const isContent = facts.hasUnjudgedWork && denied.length === 0;
  if (facts.wasRefused || isContent) return { kind: 'submitted', notes, explanation };
  const cause = denied.length > 0 ? `, and was denied ${listSome(denied)}` : '';
  return failure(launch, 'NOTHING_CHANGED', `exited with 0 but changed nothing${cause}`);
}

/** A task about rate limits prints such words in the ordinary way, so there they prove nothing. */
function limitInPlainOutput({ output, exitCode }: Launch, { hasChanged, taskText }: LaunchFacts) {
  const ending = output.split('\n').slice(hasChanged ? -1 : -5);
  const line = ending.findLast((candidate) => LIMIT_MESSAGE.test(candidate));
  if (exitCode === TRY_LATER) {
    return { message: lastLine(output) || `exit code ${TRY_LATER}`, resetsAt: null };
  }
  if (line === undefined || ABOUT_LIMITS.test(taskText)) return null;
  return { message: lastLine(line), resetsAt: null };
}

/** The program is missing, or a client gave up before its model had said a word. */
function neverRan({ exitCode, report, duration }: Launch, facts: LaunchFacts): boolean {
  if (exitCode === null || facts.hasChanged) return false;
  if (report === null) return CANNOT_EXECUTE.includes(exitCode) && !facts.hasVendorWorked;
  return !report.usage?.outputTokens && !report.activity && duration < 5 * MINUTE;
}

function failure(launch: Launch, code: string, what: string): LaunchOutcome {
  // A client's own output is a stream of events, of no use to the next agent.
  const output = launch.report ? (launch.report.lastMessage ?? '') : launch.output;
  const message = `The agent ${what.replace(/\.$/, '')}.`;
  return { kind: 'failed', problem: { code, message, output: clipStart(output, 2000) } };
}
