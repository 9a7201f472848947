import { isAbsolute, posix, relative } from 'node:path';
import * as z from 'zod';
import { evidenceOfSelfReport, reportFields } from '../../core/completion/api.ts';
import type { Tx } from '../../engine/context.ts';
import { isRecord, unique } from '../../kernel/collections.ts';
import { BatonError } from '../../kernel/errors.ts';
import { listSome } from '../../kernel/text.ts';
import { validate } from '../../kernel/validate.ts';
import { mayBeOwnFile } from '../../repo/own-files.ts';
import { fromJson, toJson } from '../../store/json.ts';
import type { CheckResult, ClaimRow } from '../../store/schema/queue.ts';
import type { SessionFinding } from '../../store/schema/session-shapes.ts';
import { accountOf, addCounts, patchAccount } from './records.ts';

const MOST_FINDINGS = 100;
const MOST_SUBJECTS = 50;

const WORDING: Record<SessionFinding['kind'], string> = {
  files_not_changed: 'Reported as changed, but git shows no change',
  files_not_reported: 'Changed, but not reported',
  checks_not_passed: 'Reported as passing, but failed when Baton ran it',
};

function found(
  kind: SessionFinding['kind'],
  task_id: string | null,
  subjects: string[],
): SessionFinding[] {
  if (subjects.length === 0) return [];
  const message = `${WORDING[kind]}: ${listSome(subjects)}.`;
  return [{ kind, task_id, subjects: subjects.slice(0, MOST_SUBJECTS), message }];
}

/** A path as git would give it, whichever way an agent wrote it. */
export function fromTop(worktree: string | null, path: string): string {
  const route = worktree !== null && isAbsolute(path) ? relative(worktree, path) : path;
  return posix.normalize(route.replaceAll('\\', '/'));
}

/** The paths in an agent's `files_created` and `files_modified`; undefined if it listed none. */
function filesNamedIn(account: unknown, worktree: string | null): string[] | undefined {
  if (!isRecord(account)) return undefined;
  const lists = [account.files_created, account.files_modified].filter(Array.isArray);
  if (lists.length === 0) return undefined;
  const paths = lists.flat().map((entry: unknown) => (isRecord(entry) ? entry.path : entry));
  return unique(paths.flatMap((path) => (typeof path === 'string' ? fromTop(worktree, path) : [])));
}

export interface SeenByGit {
  worktree: string | null;
  files: string[];
  /** Others worked in the same checkout, so an unreported change need not be this agent's. */
  isShared: boolean;
}

/** Compares the files that an agent listed with those that changed. */
export function compareFiles(
  account: unknown,
  seen: SeenByGit,
  taskId: string | null,
): SessionFinding[] {
  const named = filesNamedIn(account, seen.worktree)?.filter((path) => !mayBeOwnFile(path));
  if (!named) return [];
  const [isNamed, isChanged] = [new Set(named), new Set(seen.files)];
  const unchanged = named.filter((path) => !isChanged.has(path));
  const unreported = seen.isShared ? [] : seen.files.filter((path) => !isNamed.has(path));
  return [
    ...found('files_not_changed', taskId, unchanged),
    ...found('files_not_reported', taskId, unreported),
  ];
}

/** Work on another machine that was not pushed is out of sight, and nothing is inferred. */
export function findingsInCompletion(claim: ClaimRow): SessionFinding[] {
  const work = fromJson(claim.work);
  if (claim.worktree === null && !work) return [];
  const { worktree } = claim;
  const seen = { worktree, files: work?.files ?? [], isShared: claim.shared_checkout === 1 };
  return compareFiles(fromJson(claim.report)?.output, seen, claim.task_id);
}

const reportedVerification = z.object({ verification: reportFields.verification });

/** The checks that failed, if the agent's own `verification` says that all was well. */
export function compareChecks(
  account: unknown,
  results: Pick<CheckResult, 'name' | 'passed'>[],
  taskId: string | null,
): SessionFinding[] {
  const said = validate(reportedVerification, account);
  if (!said.ok || evidenceOfSelfReport(said.value) !== 'reported') return [];
  const failed = results.flatMap(({ name, passed }) => (passed ? [] : name));
  return found('checks_not_passed', taskId, failed);
}

const refusalDetails = z.object({
  task_id: z.string(),
  checks: z.array(z.object({ name: z.string(), passed: z.boolean() })),
});

/** A refused report is not stored, so its findings are taken from the refusal's error. */
export function findingsInRefusal(
  given: Record<string, unknown>,
  error: unknown,
): SessionFinding[] {
  if (!(error instanceof BatonError) || error.code !== 'VERIFICATION_FAILED') return [];
  const { data } = refusalDetails.safeParse(error.details);
  return data ? compareChecks(given, data.checks, data.task_id) : [];
}

export async function addFindings(
  tx: Tx,
  sessionId: string,
  findings: SessionFinding[],
): Promise<void> {
  if (findings.length === 0) return;
  await addCounts(tx, sessionId, { discrepancies: findings.length });
  const earlier = fromJson((await accountOf(tx, sessionId)).findings);
  const kept = [...earlier, ...findings].slice(-MOST_FINDINGS);
  await patchAccount(tx, sessionId, { findings: toJson(kept) });
}
