import type { Context, Tx } from '../../engine/context.ts';
import type { DomainEvent } from '../../engine/events.ts';
import { hasDied, type Lease, whileRenewing } from '../../engine/leases.ts';
import { formatDuration, SECOND, within } from '../../kernel/clock.ts';
import { messageOf } from '../../kernel/errors.ts';
import { maskSecrets } from '../../kernel/secrets.ts';
import { runCommand } from '../../repo/commands.ts';
import { mainCheckout } from '../../repo/repository.ts';
import { fromJson, toJson } from '../../store/json.ts';
import {
  type CommandRun,
  type PostChecks,
  type RollbackRow,
  routeOf,
} from '../../store/schema/rollbacks.ts';
import { announce } from './communication.ts';
import { completeRollback, EXECUTOR_LEASE, failRollback, THIS_PROCESS } from './lifecycle.ts';
import { patchRollback, requireRollback, runningRollback, tick } from './records.ts';

interface Outcome {
  runs: CommandRun[];
  failure?: string | undefined;
}

/** The caller may stop waiting, or leave, but a rollback is never cut short for that. */
export async function carryOut(ctx: Context, { data }: DomainEvent<'rollback.started'>) {
  const rollback = await requireRollback(ctx.store, data.rollback_id);
  ctx.progress({ message: `Rolling back ${routeOf(rollback)}` });
  const execution = ctx.asBaton((own) =>
    own.attempt(`Recording the end of ${rollback.id}`, () => execute(own, rollback)),
  );
  await within(ctx.caller.maxWaitMs, ctx.caller.track(execution));
}

async function execute(ctx: Context, rollback: RollbackRow): Promise<void> {
  const lease: Lease = {
    what: 'Recording that the rollback is running',
    duration: EXECUTOR_LEASE,
    async renew(tx, expires_at) {
      const current = await runningRollback(tx);
      if (current?.id !== rollback.id || current.executor !== THIS_PROCESS) return false;
      await patchRollback(tx, current, { expires_at });
      return true;
    },
  };
  // The commands go on even if the lease is lost, as half a rollback is worse than a late one.
  const outcome = await whileRenewing(ctx, lease, async () => {
    await ctx.attempt('Notifying people', () => announce(ctx, rollback));
    return runCommands(ctx, rollback).catch(
      (error): Outcome => ({ runs: [], failure: `Baton could not run it: ${messageOf(error)}` }),
    );
  });
  await ctx.write((tx) => recordOutcome(tx, rollback.id, outcome));
  if (outcome.failure) ctx.warn(`${rollback.id} failed. ${outcome.failure} See \`baton inbox\`.`);
}

async function runCommands(ctx: Context, rollback: RollbackRow): Promise<Outcome> {
  const { command, health_check, timeout_seconds } = (await ctx.settings()).rollback;
  if (command === undefined) {
    return { runs: [], failure: 'Nothing was run, as baton.yaml has no rollback.command.' };
  }
  if (rollback.to_version === null) {
    const advice = `Name one with \`baton rollback update ${rollback.id} --to VERSION\`.`;
    return {
      runs: [],
      failure: `Nothing was run, as no other version was seen healthy. ${advice}`,
    };
  }
  const request = {
    // Never the caller's worktree, where an agent may have edited the deploy script.
    folder: await mainCheckout(ctx.repository),
    env: environmentFor(rollback),
    timeout: timeout_seconds * SECOND,
  };
  const steps = [
    { name: 'command', command },
    ...(health_check ? [{ name: 'health_check', command: health_check } as const] : []),
  ] as const;
  const runs: CommandRun[] = [];
  for (const step of steps) {
    const leavesProcesses = step.name === 'command';
    const result = await runCommand({ ...request, command: step.command, leavesProcesses });
    const run = {
      ...step,
      exit_code: result.exitCode,
      timed_out: result.timedOut,
      duration_ms: result.duration,
      output: maskSecrets(result.output),
    };
    runs.push(run);
    if (run.exit_code !== 0 || run.timed_out) return { runs, failure: describeFailure(run) };
  }
  return { runs };
}

function environmentFor(rollback: RollbackRow): NodeJS.ProcessEnv {
  const { deployment_id = '', affected_components = [] } = fromJson(rollback.incident);
  return {
    BATON_ROLLBACK_ID: rollback.id,
    BATON_FROM_VERSION: rollback.from_version,
    BATON_TO_VERSION: rollback.to_version ?? '',
    BATON_TRIGGER: rollback.reason,
    BATON_DEPLOYMENT_ID: deployment_id,
    BATON_COMPONENTS: affected_components.join(','),
  };
}

function describeFailure({ name, exit_code, timed_out, duration_ms }: CommandRun): string {
  const what = name === 'command' ? 'The command' : 'The command succeeded, but the health check';
  if (timed_out) return `${what} was stopped after ${formatDuration(duration_ms)}.`;
  return `${what} ${exit_code === null ? 'was killed' : `exited with ${exit_code}`}.`;
}

/** A process that only slept may have been given up for dead. What it saw is still the truth. */
async function recordOutcome(tx: Tx, id: string, { runs, failure }: Outcome): Promise<void> {
  const current = await requireRollback(tx, id);
  const history = toJson<CommandRun[]>([...fromJson(current.runs), ...runs]);
  let rollback = await patchRollback(tx, current, { runs: history });
  if (rollback.executor !== THIS_PROCESS || rollback.status === 'completed') return;

  if (runs.some(({ name }) => name === 'health_check')) {
    const post_checks = toJson<PostChecks>({ health_check: failure ? 'failing' : 'passing' });
    rollback = await patchRollback(tx, rollback, { post_checks });
    if (!failure)
      rollback = await tick(tx, rollback, ['health_checks_passing'], 'the health check');
  }
  if (failure) await failRollback(tx, rollback, failure);
  else await completeRollback(tx, rollback, 'the rollback command');
}

function isInterrupted(ctx: Context, rollback: RollbackRow, now: number): boolean {
  if (rollback.executor === THIS_PROCESS) return false;
  return hasDied(ctx, rollback) || (rollback.expires_at ?? 0) <= now;
}

export async function escalateInterruptedRollback(ctx: Context): Promise<void> {
  const seen = await runningRollback(ctx.store);
  if (!seen || !isInterrupted(ctx, seen, await ctx.store.now())) return;
  await ctx.write(async (tx) => {
    const rollback = await runningRollback(tx);
    if (!rollback || !isInterrupted(ctx, rollback, tx.now)) return;
    const failure = `Its process on ${rollback.host} died half-way. Check what is deployed.`;
    await failRollback(tx, rollback, failure);
  });
}
