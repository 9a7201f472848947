import { configuredChecks } from '../../core/checks/api.ts';
import { isFinished } from '../../core/lifecycle.ts';
import { cancelTask, lockTask, markLanded } from '../../core/tasks/api.ts';
import type { Context } from '../../engine/context.ts';
import { unavailable } from '../../kernel/errors.ts';
import { listSome } from '../../kernel/text.ts';
import { git } from '../../repo/git.ts';
import type { CheckResult } from '../../store/schema/queue.ts';
import { type Delivery, findDelivery } from './deliveries.ts';
import type { IntegrationBranch } from './integration.ts';
import { jobsOn } from './jobs.ts';
import { queueRepair } from './repairs.ts';
import { TrialCheckout, type TrialFailure } from './trial.ts';
import { withLandingTurn } from './turns.ts';
import type { Landing } from './views.ts';

/** How often the branch may move under a landing before it is given up for now. */
const MOST_ROUNDS = 5;

export interface LandingOptions {
  /** Try again although an earlier failure's repair is not complete. */
  retry?: boolean;
  /** Land work from a shared checkout, or with files that look like credentials. */
  force?: boolean;
}

export function describeLanding(
  { task, repair }: Delivery,
  outcome: Landing['outcome'],
  details: Partial<Landing> = {},
): Landing {
  const blank = { commit: null, reason: null, repair_id: repair?.id ?? null };
  return { task_id: task.id, title: task.title, outcome, ...blank, ...details };
}

/** Whether only an unfinished repair, which a person may overrule, stands in the way. */
export function isRetriable({ job, after }: Delivery): boolean {
  return job?.state !== 'running' && after.length === 0;
}

/** Merges complete work into the integration branch, one task at a time, if the result passes. */
export class Lander {
  readonly #ctx: Context;
  readonly #branch: IntegrationBranch;
  readonly #trial: TrialCheckout;

  constructor(ctx: Context, branch: IntegrationBranch) {
    this.#ctx = ctx;
    this.#branch = branch;
    this.#trial = new TrialCheckout(ctx);
  }

  /** Undefined if there is nothing to land, as when another process has just done so. */
  land(taskId: string, options: LandingOptions = {}): Promise<Landing | undefined> {
    return withLandingTurn(this.#ctx, this.#branch.name, async () => {
      const delivery = await findDelivery(this.#ctx.store, taskId);
      if (!delivery) return undefined;
      if (delivery.obstacle && !(options.retry && isRetriable(delivery))) {
        return describeLanding(delivery, 'waiting', { reason: delivery.obstacle });
      }
      if (!(await this.#branch.obtain(delivery.commit, delivery.job))) {
        return describeLanding(delivery, 'refused', { reason: explainAbsence(delivery) });
      }
      for (let round = 0; round < MOST_ROUNDS; round += 1) {
        const landing = await this.#tryOnTip(delivery, options);
        if (landing) return landing;
      }
      const message = `${this.#branch.name} kept moving while ${taskId} was checked. Try again.`;
      throw unavailable('BRANCH_BUSY', message);
    });
  }

  /** Runs the checks on the branch as it is. The record tells later refusals what failed before. */
  async failuresOnBranch(): Promise<CheckResult[]> {
    const checks = configuredChecks(await this.#ctx.settings());
    await this.#trial.checkOut(await this.#branch.tip());
    return this.#trial.failuresOf(checks.filter(({ run }) => !run.includes('BATON_TASK_ID')));
  }

  close(): Promise<void> {
    return this.#trial.remove();
  }

  /** Undefined if the branch moved meanwhile, so that what was checked is not what would land. */
  async #tryOnTip(delivery: Delivery, { force }: LandingOptions): Promise<Landing | undefined> {
    const { name } = this.#branch;
    const tip = await this.#branch.tip();
    const merged = await this.#trial.merge(tip, delivery.commit, mergeMessage(delivery));
    const isMixed = delivery.claim?.shared_checkout === 1 && !force;
    if ('conflicts' in merged) {
      if (isMixed) return refuse(delivery, MIXED);
      const reason = `conflicts with ${name} in ${listSome(merged.conflicts)}`;
      return this.#sendBack(delivery, tip, { reason, ...merged, failedChecks: [], output: '' });
    }
    if (merged.commit === tip) return this.#record(delivery, 'contained', tip);

    if (merged.changesProject && isMixed) return refuse(delivery, MIXED);
    if (merged.credentials.length > 0 && !force) {
      return refuse(delivery, `adds what looks like credentials: ${listSome(merged.credentials)}`);
    }
    const fault = merged.changesProject && (await this.#trial.judge(delivery, name, tip));
    if (fault) return this.#sendBack(delivery, tip, fault);
    const hasMoved = await this.#branch.advance(tip, merged.commit);
    return hasMoved ? this.#record(delivery, 'landed', merged.commit) : undefined;
  }

  /** If the process dies before this, the next try finds the work contained and records it then. */
  async #record(delivery: Delivery, outcome: Landing['outcome'], commit: string) {
    const { task, repair } = delivery;
    await this.#ctx.write(async (tx) => {
      await markLanded(tx, task.id, commit);
      const spare = repair && (await lockTask(tx, repair.id));
      if (spare && !isFinished(spare)) {
        await cancelTask(tx, spare, `${task.id} has landed without it.`, new Map());
      }
    });
    await this.#branch.remote?.withdrawJobs(await jobsOn(this.#ctx.store, task.id));
    return describeLanding(delivery, outcome, { commit });
  }

  async #sendBack(delivery: Delivery, tip: string, fault: TrialFailure): Promise<Landing> {
    // A check that was stopped has shown nothing about the work.
    this.#ctx.signal.throwIfAborted();
    const { task, commit, repair: earlierRepair } = delivery;
    const { reason } = fault;
    if (earlierRepair && !isFinished(earlierRepair)) {
      return describeLanding(delivery, 'failed', { reason });
    }
    const log = ['log', '--first-parent', '--max-count=10', '--format=%s', `${commit}..${tip}`];
    const subjects = await git(this.#ctx.repository.root, [...log, '--']);
    const landedMeanwhile = subjects.split('\n').filter(Boolean);
    const branch = this.#branch.name;
    const failed = { ...fault, task, commit, branch, tip, earlierRepair, landedMeanwhile };
    const repair = await this.#ctx.write((tx) => queueRepair(tx, failed));
    return describeLanding(delivery, 'failed', { reason, repair_id: repair.id });
  }
}

const MIXED = 'was done in a checkout shared with other tasks, so their changes are mixed with it';

function refuse(delivery: Delivery, why: string): Landing {
  const override = `baton land ${delivery.task.id} --force`;
  const reason = `${why}. See \`git show ${delivery.commit.slice(0, 12)}\`; \`${override}\` lands it`;
  return describeLanding(delivery, 'refused', { reason });
}

function explainAbsence({ commit, claim }: Delivery): string {
  const origin = claim ? ` It was made on ${claim.host}.` : '';
  return (
    `has its work in ${commit.slice(0, 12)}, which this clone lacks.${origin} Land it there, or ` +
    'set "remote" in baton.yaml so that clones exchange their work'
  );
}

function mergeMessage({ task, claim }: Delivery): string {
  const facts = [
    `Baton-Task: ${task.id}`,
    claim && `Baton-Worker: ${claim.worker_id}`,
    `Baton-Evidence: ${task.evidence}`,
  ];
  return `${task.id}: ${task.title}\n\n${facts.filter(Boolean).join('\n')}`;
}
