import { join } from 'node:path';
import type { Context } from '../../engine/context.ts';
import { forbidden, refused } from '../../kernel/errors.ts';
import { readTextIfPresent, writeFileAtomically } from '../../kernel/files.ts';
import { fromJson } from '../../store/json.ts';
import type { RunRow } from '../../store/schema/runs.ts';

/** The fields of a run's request that this module reads. The runner checks and defines the rest. */
export interface StoredRequest extends Record<string, unknown> {
  exec?: string | undefined;
  skip_permissions?: boolean;
  budget_usd?: number | undefined;
}

/**
 * A command, and leave to skip permissions, stay in the clone where they were typed. In the database,
 * viewers could read the command, and whoever can write there could choose what a resumed run executes.
 */
export function splitRequest({ exec, skip_permissions, ...shared }: StoredRequest) {
  const isLocal = exec !== undefined || skip_permissions === true;
  return { shared, local: isLocal ? { exec, skip_permissions } : undefined };
}

function localFile(ctx: Context, runId: string): string {
  return join(ctx.repository.stateDir, 'requests', `${runId}.json`);
}

export function keepLocalPart(ctx: Context, runId: string, local: StoredRequest): void {
  writeFileAtomically(localFile(ctx, runId), JSON.stringify(local));
}

export function isFromThisClone(ctx: Context, run: RunRow): boolean {
  return run.host === ctx.workspace.host && run.clone === ctx.repository.commonDir;
}

/** The request that takes a run up again: on its branch, and with the plan that its goal has got. */
export function requestToResume(ctx: Context, run: RunRow): StoredRequest {
  const { goal, from: _from, ...shared } = splitRequest(fromJson(run.request)).shared;
  const aim = run.plan_id === null ? { goal } : { plan_id: run.plan_id };
  return { ...shared, ...aim, into: run.branch, ...(run.is_local ? localPart(ctx, run) : {}) };
}

function localPart(ctx: Context, run: RunRow): StoredRequest {
  const why = `${run.id} was started with --exec or --skip-permissions`;
  if (ctx.worktree === null) {
    const advice = `Resume it in a terminal on ${run.host}: baton runs resume ${run.id}`;
    throw forbidden('LOCAL_ONLY', `${why}, which a server never passes on. ${advice}`);
  }
  const file = isFromThisClone(ctx, run) && readTextIfPresent(localFile(ctx, run.id));
  if (file) return JSON.parse(file.text);
  throw refused(
    'RUN_NOT_HERE',
    `${why}, and this clone has no record of that. Resume it in ${run.clone} on ${run.host}, ` +
      'or start a new run, which takes up the same tasks.',
  );
}
