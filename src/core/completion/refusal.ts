import type { Context, Tx } from '../../engine/context.ts';
import type { Judgement } from '../../engine/feature.ts';
import { type BatonError, refused, unavailable } from '../../kernel/errors.ts';
import { clip, oneLine, plural } from '../../kernel/text.ts';
import { fromJson, toJson } from '../../store/json.ts';
import type { CheckResult, CheckRunRow, TaskProblem, TaskRow } from '../../store/schema/queue.ts';
import type { ProofFlag } from '../../store/schema/submissions.ts';
import type { Reader } from '../../store/sql.ts';
import {
  describeFailure,
  failureOutput,
  isAheadOfTime,
  isFaultOfCommit,
  runsOnContent,
  verdictOf,
  wholeOutputAdvice,
} from '../checks/api.ts';
import {
  ATTEMPTS_PER_RUN,
  addLinks,
  byHolder,
  findClaim,
  type Held,
  handBack,
  loadNeeds,
  lockHeld,
  patchTask,
  recountWaits,
  requireTask,
  spendAttempt,
} from '../tasks/api.ts';
import type { Offer } from './acceptance.ts';
import { ensureFixTask, fixTasksFor, isFixTask, openFixTask } from './fix-tasks.ts';
import { PURPOSE } from './returning.ts';

declare module '../../engine/events.ts' {
  interface EventData {
    /** A task met a check that is known to have failed before the task began. */
    'checks.already_failing': { check: string };
  }
}

const OUTPUT_IN_REFUSAL = 4000;

/** Settles what failed checks cost the task, and returns the refusal that its worker is to hear. */
export async function refuseWork(tx: Tx, run: CheckRunRow, offer: Offer): Promise<TaskProblem> {
  const held = await lockHeld(tx, offer.claim);
  const failures = fromJson(run.results).filter(({ passed }) => !passed);
  const inherited = await failedBefore(tx, held, failures);
  const output = failureOutput(failures, OUTPUT_IN_REFUSAL);
  const isExcerpt = failures.some((failure) => failure.log || !output.includes(failure.output));
  const sentences = [
    `Checks failed: ${failures.map(describeFailure).join('; ')}.`,
    inherited.length > 0 &&
      `${inherited.map(({ name }) => name).join(', ')} already failed before this task began.`,
    isExcerpt && wholeOutputAdvice(held.task.id),
  ];
  const problem: TaskProblem = {
    code: 'VERIFICATION_FAILED',
    message: sentences.filter(Boolean).join(' '),
    output,
  };
  const facts = {
    task_id: held.task.id,
    tree: run.tree,
    checks: fromJson(run.results).map(verdictOf),
    failed_before: inherited.map(({ name }) => name),
    shared_checkout: held.claim.shared_checkout === 1,
  };
  const refusal = (advice: string, details: Record<string, unknown>) => {
    const sharing = facts.shared_checkout ? ` ${SHARED_CHECKOUT_ADVICE}` : '';
    return { ...problem, ...facts, ...details, message: `${problem.message} ${advice}${sharing}` };
  };

  const fixes = inherited.length === failures.length ? await sharedFixes(tx, held, inherited) : [];
  await tx.emitAll(
    inherited.map(({ name }) => ({
      type: 'checks.already_failing',
      task: held.task,
      data: { check: name },
    })),
  );
  if (fixes.length > 0) {
    await addLinks(
      tx,
      fixes.map((needs_id) => ({ task_id: held.task.id, needs_id, kind: 'fix' })),
    );
    await handBack(tx, held, `It waits for ${fixes.join(', ')}.`, offer.work);
    await recountWaits(tx, [held.task.id]);
    const advice = `No attempt was spent: the task now waits for ${fixes.join(', ')}. Call dequeue_task.`;
    const attempts_left = ATTEMPTS_PER_RUN - held.task.attempts;
    return refusal(advice, { status: 'queued', attempts_left, waits_for: fixes });
  }

  const { notes, usage } = offer.report;
  const failure = { problem, work: offer.work, notes, usage };
  const { task, attemptsLeft } = await spendAttempt(tx, held, failure);
  return refusal(adviceAfter(task, attemptsLeft), {
    status: task.status,
    attempts_left: attemptsLeft,
  });
}

/** Settles what a feature's refusal costs the task, and returns it as its worker is to hear it. */
export async function refuseJudgedWork(
  tx: Tx,
  offer: Offer,
  { problem, costsAttempt }: NonNullable<Judgement['refusal']>,
  proof: Judgement['proof'],
): Promise<TaskProblem> {
  const held = await lockHeld(tx, offer.claim);
  const task_id = held.task.id;
  if (!costsAttempt) {
    const { status, attempts } = await questionWork(tx, held, problem, proof?.flags[0]);
    return { ...problem, task_id, status, attempts_left: ATTEMPTS_PER_RUN - attempts };
  }
  const { notes, usage } = offer.report;
  const { task, attemptsLeft } = await spendAttempt(tx, held, {
    problem,
    work: offer.work,
    notes,
    usage,
  });
  const message = `${problem.message} ${adviceAfter(task, attemptsLeft)}`;
  return { ...problem, message, task_id, status: task.status, attempts_left: attemptsLeft };
}

async function questionWork(
  tx: Tx,
  held: Held,
  problem: TaskProblem,
  flag: ProofFlag | undefined,
): Promise<TaskRow> {
  const task = await patchTask(tx, held.task, { problem: toJson(problem) });
  const reason = flag ? [flag.path, flag.message].filter(Boolean).join(': ') : problem.message;
  const data = { claim_id: held.claim.id, code: problem.code, reason: clip(oneLine(reason), 300) };
  await tx.emit({ type: 'task.questioned', task, ...byHolder(held.claim), data });
  return task;
}

/** A refusal that has been settled and recorded, as the error that its caller gets. */
export function refusalError({ code, message, is_outage, ...details }: TaskProblem): BatonError {
  return (is_outage ? unavailable : refused)(code, message, details);
}

/**
 * An error as it is recorded for `refusalError`. Trouble with the disk, git or the database is marked,
 * so that it costs no attempt. A set-up or a submodule that fails is for the agent to mend.
 */
export function problemFrom(error: BatonError): TaskProblem {
  const isOutage = error.kind === 'unavailable' && !isFaultOfCommit(error);
  return { ...error.toJSON().error, ...(isOutage && { is_outage: true }) };
}

export const SHARED_CHECKOUT_ADVICE =
  "Other tasks were held in this checkout, so their changes and this one's are mixed. Give each " +
  'agent its own `git worktree`.';

function adviceAfter(task: TaskRow, attemptsLeft: number): string {
  if (attemptsLeft > 0)
    return `Fix that and complete it again; ${plural(attemptsLeft, 'attempt')} left.`;
  const fate = task.status === 'escalated' ? 'now waits for a person' : 'is back in the queue';
  return `That was this run's last attempt: your work is saved and the task ${fate}. Call dequeue_task.`;
}

/** Whether this failure, if it stands, would have a task queued to mend a check that was red before. */
export async function wouldShareFix({ store }: Context, run: CheckRunRow, failure: CheckResult) {
  const claim = run.purpose === PURPOSE && (await findClaim(store, run.claim_id));
  if (!claim) return false;
  const task = await requireTask(store, claim.task_id);
  return (
    !isFixTask(task) &&
    (await failedBefore(store, { task, claim }, [failure])).length > 0 &&
    !(await openFixTask(store, failure.name)) &&
    isNoTasksOwn(store, { task, claim }, failure)
  );
}

/** The failures that somebody else's run also had, on exactly the files that this claim began with. */
async function failedBefore(reader: Reader, held: Held, failures: CheckResult[]) {
  const resultBefore = await resultsBefore(reader, held);
  return failures.filter((failure) => resultBefore(failure)?.passed === false);
}

async function resultsBefore(reader: Reader, { task, claim }: Held) {
  const content = fromJson(claim.baseline)?.content;
  const runs = content === undefined ? [] : await runsOnContent(reader, content);
  const earlier = runs
    // Proof's checkout may lack what a worker's has, so its failures excuse nobody.
    .filter((run) => run.task_id !== task.id && run.purpose !== 'proof' && !isAheadOfTime(run))
    .flatMap((run) => fromJson(run.results));
  return ({ name, command }: CheckResult) =>
    earlier.find((result) => result.name === name && result.command === command);
}

/** Queues fix tasks for checks that were already failing, and returns their ids. */
async function sharedFixes(tx: Tx, held: Held, failures: CheckResult[]): Promise<string[]> {
  const { task } = held;
  if (isFixTask(task)) return [];
  for (const failure of failures) {
    if (!(await isNoTasksOwn(tx, held, failure))) return [];
  }
  const fixes: string[] = [];
  for (const failure of failures) fixes.push((await ensureFixTask(tx, failure)).id);
  // Somebody may have made the fix wait for this very task.
  return (await loadNeeds(tx, fixes)).has(task.id) ? [] : fixes;
}

/**
 * The first task that meets a red check may be the one meant to repair it. It is not, once the check
 * has stopped a second task, or once a whole run has left the very same tests failing.
 */
async function isNoTasksOwn(reader: Reader, held: Held, failure: CheckResult): Promise<boolean> {
  const { task } = held;
  if (await hasStoppedAnotherTask(reader, task, failure.name)) return true;
  const isChosen = fromJson(task.checks)?.includes(failure.name);
  if (task.retry_count === 0 || isChosen || !failure.failures) return false;
  const testsOf = (result: CheckResult | undefined) =>
    JSON.stringify([result?.failures?.total, result?.failures?.first.map(({ name }) => name)]);
  return testsOf(failure) === testsOf((await resultsBefore(reader, held))(failure));
}

async function hasStoppedAnotherTask(
  reader: Reader,
  task: TaskRow,
  checkName: string,
): Promise<boolean> {
  const lastFix = (await fixTasksFor(reader, checkName)).find(
    ({ status }) => status === 'complete',
  );
  const others = await reader.db
    .selectFrom('events')
    .select('data')
    .where('type', '=', 'checks.already_failing')
    .where('task_id', '<>', task.id)
    .where('at', '>=', lastFix?.completed_at ?? 0)
    .orderBy('id', 'desc')
    .limit(100)
    .execute();
  return others.some(({ data }) => fromJson(data).check === checkName);
}
