import { spawn } from 'node:child_process';
import { closeSync, fstatSync, mkdirSync, openSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { Context } from '../../engine/context.ts';
import {
  BatonError,
  type ErrorDetails,
  type ErrorKind,
  forbidden,
  unavailable,
} from '../../kernel/errors.ts';
import { builtFile } from '../../kernel/package.ts';
import { maskSecrets } from '../../kernel/secrets.ts';
import { clipStart } from '../../kernel/text.ts';
import { isUnderCommand } from '../../repo/processes.ts';
import type { StoredRequest } from './requests.ts';

/** Makes `baton run` take its request from its parent. A goal may be too long for an argument. */
export const ORDER_FLAG = '--await-order';

/** What a detached runner is sent. */
export interface RunOrder {
  request: StoredRequest;
  /** Who asked for it. */
  actor: string;
  /** How many agents work at once, even if the settings have fewer. */
  workers?: number | undefined;
  /** The run to take up again, instead of starting a new one. */
  resumes?: string | undefined;
}

/** What it answers, once it has a record or knows that it will have none. */
export type OrderOutcome =
  | { run_id: string }
  | { error: { kind: ErrorKind; code: string; message: string; details: ErrorDetails } };

type OrderReply = OrderOutcome & { warnings: string[] };

export const NO_LAUNCHING =
  'This server can be reached from other machines, so it starts no runs. Use `baton run --detach`, ' +
  'or start the server with --allow-runs.';

export function assertMayLaunch(ctx: Context): void {
  if (!ctx.caller.mayLaunch) throw forbidden('RUNS_NOT_ALLOWED', NO_LAUNCHING);
}

/**
 * Starts a runner in a session of its own, which outlives this process and its terminal. Returns the
 * run's id, or throws what the runner found wrong with the order.
 */
export async function detachRun(ctx: Context, order: Omit<RunOrder, 'actor'>): Promise<string> {
  assertMayLaunch(ctx);
  const reply = await sendOrder(ctx, { ...order, actor: ctx.caller.actor });
  for (const warning of reply.warnings) ctx.warn(warning);
  if ('error' in reply) {
    const { kind, code, message, details } = reply.error;
    throw new BatonError(kind, code, message, details);
  }
  if (isUnderCommand()) {
    ctx.warn(
      `${reply.run_id} was started inside an agent or a check, and will die when that ends.`,
    );
  }
  return reply.run_id;
}

function sendOrder(ctx: Context, order: RunOrder): Promise<OrderReply> {
  const { root, stateDir } = ctx.repository;
  const { location } = ctx.store;
  const database =
    location.kind === 'postgres' ? location.url : !location.isDefault && location.path;
  // Only a crash is written here. A pipe would break when this process ends.
  const crashLog = join(stateDir, 'runner-errors.log');
  mkdirSync(dirname(crashLog), { recursive: true });
  const errors = openSync(crashLog, 'a', 0o600);
  const earlier = fstatSync(errors).size;
  const child = spawn(process.execPath, [builtFile('cli.js'), '--root', root, 'run', ORDER_FLAG], {
    cwd: root,
    env: { ...process.env, BATON_DB: database || undefined },
    detached: true,
    stdio: ['ignore', 'ignore', errors, 'ipc'],
  });
  closeSync(errors);
  return new Promise<OrderReply>((resolve, reject) => {
    child.once('message', resolve).on('error', reject);
    child.once('disconnect', () => {
      const said = maskSecrets(readFileSync(crashLog).subarray(earlier).toString()).trim();
      const message = `The runner ended before it had started. ${clipStart(said, 1000)}`;
      reject(unavailable('RUNNER_DIED', message.trim()));
    });
    child.send(order);
  }).finally(() => {
    child.removeAllListeners('disconnect').unref();
    if (child.connected) child.disconnect();
  });
}
