import { acceptanceTestsOf, findSubmission, findTask } from '../../core/tasks/api.ts';
import { normaliseText } from '../../kernel/decode.ts';
import { type Replacement, readFilesAt, writeFiles } from '../../repo/objects.ts';
import { listChanges, MODES } from '../../repo/patches.ts';
import { fromJson } from '../../store/json.ts';
import type { TaskRow } from '../../store/schema/queue.ts';
import type { AcceptanceTestRow } from '../../store/schema/submissions.ts';
import type { Reader } from '../../store/sql.ts';
import { repairOf } from './repairs.ts';

export interface AcceptanceTests {
  /** Those that the work must pass, and that land with it. */
  binding: AcceptanceTestRow[];
  /** Those that the work failed, and that a person approved it in spite of. */
  overruled: AcceptanceTestRow[];
}

/** The acceptance tests of a task, or of the task that a repair is to land. */
export async function acceptanceTestsFor(reader: Reader, task: TaskRow): Promise<AcceptanceTests> {
  const repair = repairOf(task);
  const repaired = repair && (await findTask(reader, repair.repairs));
  const { binding, overruled } =
    repaired && repaired.seq < task.seq
      ? await acceptanceTestsFor(reader, repaired)
      : { binding: await acceptanceTestsOf(reader, task.id), overruled: [] };
  if (binding.length === 0 || task.status !== 'complete') return { binding, overruled };

  const flags = fromJson((await findSubmission(reader, task.submission_id))?.proof ?? null)?.flags;
  const hasFailed = (test: AcceptanceTestRow) =>
    flags?.some(({ code, path }) => code === 'acceptance_failed' && path === test.path);
  return {
    binding: binding.filter((test) => !hasFailed(test)),
    overruled: [...overruled, ...binding.filter(hasFailed)],
  };
}

export function overlayOfAcceptance(tests: readonly AcceptanceTestRow[]): Map<string, Replacement> {
  return new Map(
    tests.map(({ path, content }) => [
      path,
      { text: content, mode: content.startsWith('#!') ? '100755' : '100644' },
    ]),
  );
}

/**
 * The tree that is to land: the merge with the stored tests in it, whatever the worker did to them.
 * A visible test that was overruled is taken out again, unless the worker has corrected it.
 */
export async function withAcceptanceTests(
  root: string,
  { tip, tree }: { tip: string; tree: string },
  { binding, overruled }: AcceptanceTests,
): Promise<string> {
  const files = overlayOfAcceptance(binding);
  if (overruled.length > 0) {
    const merged = await readFilesAt(
      root,
      tree,
      overruled.map(({ path }) => path),
    );
    const wrong = overruled.filter(
      ({ path, content }) => merged.get(path) === normaliseText(content),
    );
    for (const { path, before } of await listChanges(root, { from: tip, to: tree })) {
      if (wrong.some((test) => test.path === path))
        files.set(path, before.mode === MODES.absent ? null : before);
    }
  }
  return files.size === 0 ? tree : writeFiles(root, { start: tree, files });
}
