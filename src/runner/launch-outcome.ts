import { type Outage, outageInError, outageInOutput } from '../clients/api.ts';
import { formatDuration, MINUTE } from '../kernel/clock.ts';
import { clip, clipStart, listSome, oneLine } from '../kernel/text.ts';
import type { TaskProblem } from '../store/schema/queue.ts';
import { type Launch, lastLine } from './launch.ts';
import { EXPLAIN, FAILED, NO_CHANGE } from './prompt.ts';

/** What one launch of an agent came to, before any check has run. */
export type LaunchOutcome =
  | { kind: 'submitted'; notes: string | undefined; explanation?: string | undefined }
  | { kind: 'failed'; problem: TaskProblem }
  | { kind: 'outage'; outage: Outage }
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

const ABOUT_LIMITS = /limit|quota|throttl|credit|429/i;

/** What follows the marker on the last line that starts with it. A model may dress it in Markdown. */
export function declared(marker: string, words: string): string | undefined {
  const lines = words.matchAll(new RegExp(`^[ \\t*\`]*${marker}\\b[*\`:\\s]*(.*)`, 'gm'));
  const said = [...lines].at(-1)?.[1];
  return said === undefined ? undefined : clip(oneLine(said), 2000);
}

/** Exit 0 proves little: every client exits so when its tools were denied or its quota is spent. */
export function judgeLaunch(launch: Launch, facts: LaunchFacts): LaunchOutcome {
  const { report, exitCode } = launch;
  if (launch.wasSilent && !facts.hasChanged) {
    const silence = `it gave no sign of work for ${formatDuration(launch.duration)}`;
    return { kind: 'false_start', reason: silence };
  }
  const lastWords = report ? (report.lastMessage ?? '') : launch.output;
  const whyNot = launch.timedOut ? undefined : declared(FAILED, lastWords);
  if (whyNot !== undefined) return failure(launch, 'AGENT_GAVE_UP', `gave up: ${whyNot}`);
  const outage = outageOf(launch, facts);
  if (outage) return { kind: 'outage', outage };
  if (launch.timedOut || launch.wasSilent) {
    return failure(launch, 'AGENT_TIMED_OUT', `timed out after ${formatDuration(launch.duration)}`);
  }

  if (exitCode !== 0 || report?.error) {
    const isShellError = exitCode !== null && CANNOT_EXECUTE.includes(exitCode);
    const said = (!isShellError && report?.error) || lastLine(launch.output);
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

/** An agent that ended well and has work to show was served, whatever it says about limits. */
function outageOf(launch: Launch, facts: LaunchFacts): Outage | null {
  const { report, exitCode, output } = launch;
  const hasResult =
    facts.hasChanged || declared(NO_CHANGE, report?.lastMessage ?? output) !== undefined;
  if (exitCode === 0 && !report?.error && hasResult) return null;
  if (!report) return launch.timedOut ? null : outageInPlainOutput(launch, facts);
  if (report.outage || report.error || !exitCode) return report.outage;
  // A client that dies may give its cause on standard error alone.
  const cause = lastLine(output);
  return cause.startsWith('{') ? null : outageInError(cause);
}

/** A task about rate limits prints such words in the ordinary way, so there they prove nothing. */
function outageInPlainOutput({ output, exitCode }: Launch, facts: LaunchFacts): Outage | null {
  if (exitCode === TRY_LATER) {
    return { kind: 'limit', message: lastLine(output) || `exit code ${TRY_LATER}`, resetsAt: null };
  }
  if (ABOUT_LIMITS.test(facts.taskText)) return null;
  const ending = output.split('\n').slice(facts.hasChanged ? -1 : -5);
  return ending.map((line) => outageInOutput(lastLine(line))).findLast(Boolean) ?? null;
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
