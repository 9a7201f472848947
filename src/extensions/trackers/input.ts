import { join, relative, sep } from 'node:path';
import type { Context } from '../../engine/context.ts';
import { normaliseText } from '../../kernel/decode.ts';
import { BatonError, invalid, invalidArgument, refused } from '../../kernel/errors.ts';
import { isInside, readTextFile, realPath, statIfPresent, toPath } from '../../kernel/files.ts';
import { LIMITS } from '../../kernel/limits.ts';
import type { ImportFindings } from './findings.ts';
import { findBacklog, readBacklogFolder } from './formats/backlog-folder.ts';
import { type Recognised, readText } from './recognise.ts';
import type { ImportRequest } from './schemas.ts';
import type { Format } from './source.ts';

/** Where each tool keeps its file, seen from the top of a project or from the tool's own folder. */
const USUAL_FILES: [Format, string][] = [
  ['taskmaster', '.taskmaster/tasks/tasks.json'],
  ['taskmaster', 'tasks/tasks.json'],
  ['taskmaster', 'tasks.json'],
  ['beads', '.beads/issues.jsonl'],
  ['beads', 'issues.jsonl'],
  ['speckit', 'tasks.md'],
];

/** From about here, reading takes long enough to be worth announcing. */
const LARGE_FILE = 2 * 1024 * 1024;

export interface Input extends Recognised {
  name: string;
  /** Where a later import may find it again: from the top of the worktree, if it is in there. */
  path: string | undefined;
}

/** Reads what is to be imported. Content that is wrong is a refusal, since the call was right. */
export async function readInput(ctx: Context, request: ImportRequest, findings: ImportFindings) {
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
  findings: ImportFindings,
): Promise<Input> {
  if (path === undefined) {
    if (content === undefined) throw invalidArgument('path', 'is required, or else content.');
    const name = label ?? 'content';
    return {
      name,
      path,
      ...(await readText(normaliseText(content), { name, findings, format, tag })),
    };
  }
  if (content !== undefined) throw invalidArgument('content', 'cannot be given with a path.');

  const worktree = ctx.requireWorktree();
  const given = toPath(path, worktree);
  const absolute = statIfPresent(given)?.isDirectory() ? findIn(given, format) : given;
  const stats = statIfPresent(absolute);
  const shown = shortPath(worktree, stats?.isFIFO() ? absolute : realPath(absolute));
  const name = label ?? shown;
  if (stats?.isDirectory()) {
    const source = await readBacklogFolder(absolute, findings);
    return { name, path: shown, format: 'backlog', sources: [source] };
  }

  const { text, encoding } = readTextFile(absolute, LIMITS.importBytes);
  if (encoding === 'windows-1252') ctx.warn(`${name} is not UTF-8, and was read as Windows-1252.`);
  if (text.length > LARGE_FILE) ctx.progress({ message: `Reading ${name}` });
  const recognised = await readText(text, { name, findings, format, tag });
  return { name, path: label === undefined && stats?.isFile() ? shown : undefined, ...recognised };
}

/** The one backlog in a folder: a file, or a Backlog.md folder. */
function findIn(folder: string, format: Format | undefined): string {
  const files = USUAL_FILES.filter(([kind]) => kind === (format ?? kind))
    .map(([, file]) => join(folder, file))
    .filter((file) => statIfPresent(file)?.isFile());
  const backlog = (format ?? 'backlog') === 'backlog' ? findBacklog(folder) : undefined;
  const [only, ...others] = backlog ? [backlog, ...files] : files;
  if (only === undefined) {
    const sought = "Backlog.md's tasks, nor the usual file of Task Master, beads or Spec Kit";
    throw invalid('UNKNOWN_FORMAT', `${folder} holds neither ${sought}. Name a file in it.`);
  }
  if (others.length === 0) return only;
  const names = [only, ...others].map((path) => relative(folder, path) || '.').join(', ');
  throw invalidArgument('path', `${folder} holds several backlogs: ${names}. Name one.`);
}

function shortPath(worktree: string, path: string): string {
  return isInside(worktree, path) ? relative(worktree, path).split(sep).join('/') || '.' : path;
}
