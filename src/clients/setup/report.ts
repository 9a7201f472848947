import { messageOf } from '../../kernel/errors.ts';
import type { SetupStep } from '../../repo/setup/changes.ts';
import type { FileChanges } from '../../repo/setup/file-changes.ts';

export interface SetupReport {
  dry_run: boolean;
  changes: {
    path: string;
    action: 'create' | 'update' | 'delete' | 'configure';
    purpose: string;
    /** Only in a dry run, and only for a file of the worktree. */
    diff?: string;
  }[];
  skipped: { path: string; reason: string }[];
  /** False if something was skipped that the user must fix. */
  is_complete: boolean;
  advice: string[];
}

/** Makes the planned changes. One that fails is reported, and the others are still made. */
export async function carryOut(
  files: FileChanges,
  steps: SetupStep[],
  dryRun: boolean,
): Promise<Omit<SetupReport, 'advice'>> {
  const planned = [
    ...files.changes.map(({ diff, ...change }) => ({ ...change, ...(dryRun && { diff }) })),
    ...steps.map((step) => ({
      path: step.target,
      action: 'configure' as const,
      purpose: step.description,
      apply: () => step.apply(),
    })),
  ];
  const changes: SetupReport['changes'] = [];
  const skipped = [...files.skipped];
  for (const { apply, ...change } of planned) {
    try {
      if (!dryRun) await apply();
      changes.push(change);
    } catch (error) {
      const reason = `${change.path} could not be changed: ${messageOf(error)}`;
      skipped.push({ path: change.path, reason, isOutside: false });
    }
  }
  return {
    dry_run: dryRun,
    changes,
    skipped: skipped.map(({ path, reason }) => ({ path, reason })),
    is_complete: skipped.every(({ isOutside }) => isOutside),
  };
}
