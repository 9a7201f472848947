import type { Context } from '../../engine/context.ts';
import type { FinishedWork } from '../../engine/feature.ts';
import { refused } from '../../kernel/errors.ts';
import { readTextFile } from '../../kernel/files.ts';
import { sha256 } from '../../kernel/ids.ts';
import { listSome } from '../../kernel/text.ts';
import { confine } from '../../repo/confine.ts';
import { fromJson } from '../../store/json.ts';
import type { SpecRow } from '../../store/schema/specs.ts';
import { allSpecs, versionsOf } from './records.ts';

/** The largest published OpenAPI documents are about half of this. */
export const LARGEST_FILE = 32 * 1024 * 1024;

/** Decoded, so that line ends and byte-order marks never count as a change. */
export function readSpecFile(worktree: string, path: string): string {
  return readTextFile(confine(worktree, path).absolute, LARGEST_FILE).text;
}

function hashOnDisk(worktree: string, path: string): string | undefined {
  try {
    return sha256(readSpecFile(worktree, path));
  } catch {
    // Gone, or no longer text: either way it is not the spec.
    return undefined;
  }
}

/** The files of a version that the worktree does not have as they were stored. */
export function driftedFiles(worktree: string, version: Pick<SpecRow, 'hashes'>): string[] {
  const stored = Object.entries(fromJson(version.hashes));
  return stored.filter(([path, hash]) => hashOnDisk(worktree, path) !== hash).map(([path]) => path);
}

export function warnOfDrift(ctx: Context, spec: SpecRow): void {
  const drifted = ctx.worktree === null ? [] : driftedFiles(ctx.worktree, spec);
  if (drifted.length === 0) return;
  const remedy = spec.locked ? 'proposes the change' : 'brings it up to date';
  ctx.warn(
    `This is version ${spec.version} of ${spec.name}, from which ${listSome(drifted)} has drifted ` +
      `in your worktree. Registering the file again ${remedy}.`,
  );
}

/** Work may touch a locked spec's files only to make them what a person has approved. */
export async function guardLockedSpecs(ctx: Context, { task, worktree, files }: FinishedWork) {
  if (files.length === 0) return;
  for (const spec of await allSpecs(ctx.store)) {
    const touched = Object.keys(fromJson(spec.hashes)).filter(
      (path) => spec.locked && files.includes(path),
    );
    if (touched.length === 0) continue;
    const drifted = worktree === null ? touched : driftedFiles(worktree, spec);
    const changed = touched.filter((path) => drifted.includes(path));
    if (changed.length === 0) continue;

    const proposal = (await versionsOf(ctx.store, spec.name)).find(
      ({ status }) => status === 'proposed',
    );
    const isProposed =
      proposal && worktree !== null && driftedFiles(worktree, proposal).length === 0;
    const ask = isProposed
      ? `wait for a person to approve ${proposal.decision_id}`
      : 'propose it with register_spec (or `baton spec register`), passing task_id to wait for the answer';
    throw refused(
      'SPEC_LOCKED',
      `${task.id} changed ${listSome(changed)}, and the spec ${spec.name} is locked. Undo that with ` +
        `\`baton spec restore ${spec.name}\`, or ${ask}.`,
      { task_id: task.id, spec: spec.name, files: changed },
    );
  }
}
