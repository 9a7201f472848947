import { findTask, NO_SCOPE } from '../../core/tasks/api.ts';
import type { Tx } from '../../engine/context.ts';
import { unique } from '../../kernel/collections.ts';
import { scopeMatcher } from '../../kernel/globs.ts';
import { sha256 } from '../../kernel/ids.ts';
import { isSecretFileName } from '../../kernel/secrets.ts';
import { mayBeOwnFile } from '../../repo/own-files.ts';
import { fromJson, toJson } from '../../store/json.ts';
import type { Counter } from '../../store/schema/session-shapes.ts';
import type { SessionRow } from '../../store/schema/sessions.ts';
import { FILE_COUNTERS } from './counters.ts';
import { fromTop } from './findings.ts';
import { addCounts, heldClaimsOf, patchSession, requireSession } from './records.ts';

/** In every bundle, because clients give them to their agents unasked. */
const INSTRUCTION_FILES = [
  '**/{AGENTS,CLAUDE,GEMINI}.md',
  '.github/copilot-instructions.md',
  '.github/instructions',
  '.cursor/rules',
  '.agents/HANDOFF.md',
];

const LARGEST_BUNDLE = 500;

export interface FileUse {
  /** From the top of the worktree. */
  read?: readonly string[] | undefined;
  modified?: readonly string[] | undefined;
  /** The file counters that the reporter of this use can observe. Default: all. */
  observes?: readonly Counter[] | undefined;
}

export async function countFileUse(tx: Tx, sessionId: string, use: FileUse): Promise<void> {
  const { read = [], modified = [], observes = FILE_COUNTERS } = use;
  const session = await requireSession(tx, sessionId);
  const isInBundle = scopeMatcher([...INSTRUCTION_FILES, ...fromJson(session.bundle)]);
  // A file that the agent has written, or read already, is not one that it had to look for.
  const unsolicited: string[] = [];
  for (const path of read.filter((one) => !isInBundle(one))) {
    if (await isFirstTouch(tx, sessionId, path)) unsolicited.push(path);
  }
  for (const path of modified) await isFirstTouch(tx, sessionId, path);
  await addCounts(tx, sessionId, {
    files_read: read.length,
    files_modified: modified.length,
    unsolicited_context_reads: unsolicited.length,
  });
  const watched = toJson<Counter[]>(unique([...fromJson(session.watched), ...observes]));
  if (watched !== session.watched) await patchSession(tx, sessionId, { watched });

  for (const path of unsolicited) await noteFoundFile(tx, session, path);
}

async function isFirstTouch(tx: Tx, sessionId: string, path: string): Promise<boolean> {
  const added = await tx.db
    .insertInto('touched_files')
    .values({ session_id: sessionId, path_hash: sha256(path) })
    .onConflict((conflict) => conflict.doNothing())
    .returning('path_hash')
    .execute();
  return added.length > 0;
}

async function noteFoundFile(tx: Tx, session: SessionRow, path: string): Promise<void> {
  if (isSecretFileName(path) || mayBeOwnFile(path)) return;
  const claim = (await heldClaimsOf(tx, session.id)).at(-1);
  const scope = (claim && (await findTask(tx, claim.task_id)))?.scope ?? NO_SCOPE;
  if (session.plan_id === null && scope === NO_SCOPE) return;
  const find = { session_id: session.id, plan_id: session.plan_id, scope, path };
  await tx.db.insertInto('found_files').values(find).execute();
}

/** The `files_to_read` of a task's or a session's context. */
export function filesToRead(context: Record<string, unknown>, worktree: string | null): string[] {
  const entries: unknown[] = [context.files_to_read].flat();
  return entries.flatMap((path) =>
    typeof path === 'string' && path ? fromTop(worktree, path) : [],
  );
}

/** Reading these files is no longer unsolicited. */
export async function extendBundle(tx: Tx, sessionId: string, paths: readonly string[]) {
  if (paths.length === 0) return;
  const bundle = unique([...fromJson((await requireSession(tx, sessionId)).bundle), ...paths]);
  await patchSession(tx, sessionId, { bundle: toJson(bundle.slice(-LARGEST_BUNDLE)) });
}
