import { isAbsolute } from 'node:path';
import { sql } from 'kysely';
import { invalid } from '../kernel/errors.ts';
import { toPath } from '../kernel/files.ts';
import { findRepository, findWorktree } from '../repo/repository.ts';
import { schemaNameFor } from '../store/location.ts';
import { textArgument } from './arguments.ts';
import type { Context } from './context.ts';

/**
 * Applies the arguments that say who and where. The connection decides the workspace, so naming one
 * is an error only if it is a different workspace that really exists.
 */
export async function applyAddressing(ctx: Context, given: Record<string, unknown>): Promise<void> {
  ctx.actor = textArgument(given, 'worker_id') ?? ctx.actor;
  for (const field of ['project_id', 'project_path', 'workspace_id']) {
    const value = textArgument(given, field);
    if (value !== undefined && (await namesAnotherWorkspace(ctx, value))) {
      throw invalid(
        'WRONG_WORKSPACE',
        `${field}: ${value} is another workspace; this connection serves ${ctx.repository.name}. ` +
          'Leave the argument out, or start Baton there with --root.',
        { field },
      );
    }
  }
  const worktree = textArgument(given, 'worktree');
  // A remote caller's paths are on its own machine, and must not select folders of this one.
  if (worktree !== undefined && ctx.worktree !== null) {
    ctx.worktree = await findWorktree(ctx.repository, toPath(worktree, ctx.worktree));
  }
}

async function namesAnotherWorkspace(ctx: Context, value: string): Promise<boolean> {
  if (isAbsolute(value) || value.startsWith('file://')) {
    if (ctx.worktree === null) return false;
    const other = await findRepository(toPath(value)).catch(() => undefined);
    return other !== undefined && other.commonDir !== ctx.repository.commonDir;
  }
  if (ctx.store.kind === 'sqlite' || value === (await ctx.workspace.id())) return false;
  const schema = sql`select 1 from pg_namespace where nspname = ${schemaNameFor(value)}`;
  return (await schema.execute(ctx.store.db)).rows.length > 0;
}
