import { statSync } from 'node:fs';
import { relative, sep } from 'node:path';
import type { Context } from '../../engine/context.ts';
import { BatonError, invalidArgument, refused } from '../../kernel/errors.ts';
import { isInside, readTextFile, realPath, toPath } from '../../kernel/files.ts';
import { LIMITS } from '../../kernel/limits.ts';
import type { Findings } from './findings.ts';
import { type Recognised, readText } from './recognise.ts';
import type { ImportRequest } from './schemas.ts';

export interface Input extends Recognised {
  name: string;
  /** Where a later import may find it again: from the top of the worktree, if it is in there. */
  path: string | undefined;
}

/** Reads what is to be imported. Content that is wrong is a refusal, since the call was right. */
export async function readInput(ctx: Context, request: ImportRequest, findings: Findings) {
  try {
    return await locateAndRead(ctx, request, findings);
  } catch (error) {
    const isAboutContent = error instanceof BatonError && error.kind === 'invalid';
    if (!isAboutContent || error.code === 'INVALID_ARGUMENT') throw error;
    throw refused(error.code, error.message, error.details);
  }
}

async function locateAndRead(
  ctx: Context,
  { path, content, name: label, format, tag }: ImportRequest,
  findings: Findings,
): Promise<Input> {
  if (path === undefined) {
    if (content === undefined) throw invalidArgument('path', 'is required, or else content.');
    const name = label ?? 'content';
    const text = content.replace(/^\ufeff/, '').replace(/\r\n?/g, '\n');
    return { name, path, ...(await readText(text, { name, findings, format, tag })) };
  }
  if (content !== undefined) throw invalidArgument('content', 'cannot be given with a path.');

  const worktree = ctx.requireWorktree();
  const absolute = toPath(path, worktree);
  const shown = shortPath(worktree, absolute);
  const name = label ?? shown;
  const { text } = readTextFile(absolute, LIMITS.importBytes);
  const isLasting = label === undefined && statSync(absolute).isFile();
  const recognised = await readText(text, { name, findings, format, tag });
  return { name, path: isLasting ? shown : undefined, ...recognised };
}

function shortPath(worktree: string, absolute: string): string {
  const real = statSync(absolute, { throwIfNoEntry: false })?.isFIFO()
    ? absolute
    : realPath(absolute);
  return isInside(worktree, real) ? relative(worktree, real).split(sep).join('/') || '.' : real;
}
