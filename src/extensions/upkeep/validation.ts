import { describeFailure, failureOutput, findRun } from '../../core/checks/api.ts';
import { ensureFixTask, fixTasksFor, openFixTask } from '../../core/completion/api.ts';
import { findDecision, raiseDecision, withdrawDecision } from '../../core/inbox/api.ts';
import { isFinished } from '../../core/lifecycle.ts';
import { cancelTask, claimsHeldIn } from '../../core/tasks/api.ts';
import type { Context, Tx } from '../../engine/context.ts';
import type { DomainEvent } from '../../engine/events.ts';
import { fromJson } from '../../store/json.ts';
import type { CheckResult, CheckRunRow } from '../../store/schema/queue.ts';
import type { BrokenCheckRow } from '../../store/schema/upkeep.ts';

import type { Reader } from '../../store/sql.ts';

const MOST_FIXES = 3;
const TOPIC = 'check_stays_broken';

/**
 * The check runs whose failures nobody is responsible for. A failure at completion or landing
 * already belongs to a task.
 */
const UNOWNED_PURPOSES = ['request', 'gate'];

/** Work in progress is expected to fail, and its passes say nothing of the project either. */
async function isUnowned(reader: Reader, run: CheckRunRow): Promise<boolean> {
  if (!UNOWNED_PURPOSES.includes(run.purpose)) return false;
  return (await claimsHeldIn(reader, run.host, run.worktree)).length === 0;
}

export async function wouldRequestFix({ store }: Context, run: CheckRunRow, failure: CheckResult) {
  return (await isUnowned(store, run)) && !(await openFixTask(store, failure.name));
}

/** Continuous validation: queues a fix task for a failing check that no task is responsible for. */
export async function followUpChecks(tx: Tx, { data }: DomainEvent<'checks.finished'>) {
  if (!UNOWNED_PURPOSES.includes(data.purpose) || data.state === 'interrupted') return;
  const run = await findRun(tx, data.check_run_id);
  if (!run || !(await isUnowned(tx, run))) return;
  const known = await tx.db.selectFrom('broken_checks').selectAll().execute();
  for (const result of fromJson(run.results)) {
    const broken = known.find(({ name }) => name === result.name);
    if (!result.passed) await requestFix(tx, run, result, broken);
    else if (broken?.worktree === run.worktree) await resolveBrokenCheck(tx, broken);
  }
}

async function requestFix(tx: Tx, run: CheckRunRow, failure: CheckResult, known?: BrokenCheckRow) {
  const { name } = failure;
  const broken = { name, fixes: 0, decision_id: null, ...known, worktree: run.worktree };
  const earlier = await fixTasksFor(tx, name);
  const tell = (news: string) => tx.afterCommit.push(() => tx.ctx.warn(news));
  const open = earlier.find((task) => !isFinished(task));
  if (open) {
    tell(`${open.id} is already there to fix the check "${name}".`);
  } else if (broken.fixes < MOST_FIXES) {
    const task = await ensureFixTask(tx, failure);
    await save(tx, { ...broken, fixes: broken.fixes + 1 });
    tell(`${task.id} is queued to fix the check "${name}".`);
  } else if (broken.decision_id === null) {
    const tried = earlier.slice(0, MOST_FIXES).map(({ id, status }) => `${id} (${status})`);
    const { id } = await escalate(tx, failure, tried.reverse());
    await save(tx, { ...broken, decision_id: id });
    tell(`The check "${name}" has had ${MOST_FIXES} fix tasks, so a person is asked: ${id}.`);
  }
}

function escalate(tx: Tx, failure: CheckResult, tried: string[]) {
  return raiseDecision(tx, {
    kind: 'escalation',
    topic: TOPIC,
    subject: failure.name,
    severity: 'high',
    escalationType: 'technical',
    summary: `The check "${failure.name}" still fails after ${MOST_FIXES} fix tasks`,
    details: [
      `${describeFailure(failure)}. Tried: ${tried.join(', ')}. Their work may not be merged.`,
      failureOutput([failure], 2000),
    ].join('\n\n'),
    options: [
      {
        option: 'retry',
        description: 'Let its next failure queue a fix task again.',
        recommendation: true,
      },
      { option: 'dismiss', description: 'Queue no more fix tasks until it has passed.' },
    ],
  });
}

async function resolveBrokenCheck(tx: Tx, broken: BrokenCheckRow): Promise<void> {
  const reason = `The check "${broken.name}" passes again.`;
  await forget(tx, broken.name);
  const question = await findDecision(tx, broken.decision_id);
  if (question?.status === 'open') await withdrawDecision(tx, question, reason);
  const [fix] = await fixTasksFor(tx, broken.name);
  if (fix?.status !== 'queued') return;
  // Tasks that wait for the fix are released by its completion, and would be stranded without it.
  const waiting = tx.db.selectFrom('links').select('task_id').where('needs_id', '=', fix.id);
  if (!(await waiting.executeTakeFirst())) await cancelTask(tx, fix, reason, new Map());
}

export async function applyAnswerOnCheck(tx: Tx, { data }: DomainEvent<'decision.resolved'>) {
  if (data.topic === TOPIC && data.option !== 'dismiss') await forget(tx, data.subject);
}

async function save(tx: Tx, row: BrokenCheckRow): Promise<void> {
  await tx.db
    .insertInto('broken_checks')
    .values(row)
    .onConflict((conflict) => conflict.column('name').doUpdateSet(row))
    .execute();
}

async function forget(tx: Tx, name: string | null): Promise<void> {
  await tx.db.deleteFrom('broken_checks').where('name', '=', name).execute();
}
