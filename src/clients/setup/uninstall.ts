import { existsSync } from 'node:fs';
import { join, relative } from 'node:path';
import type { Workspace } from '../../engine/workspace.ts';
import { SETTINGS_FILE } from '../../kernel/settings/index.ts';
import { planGitRemoval } from '../../records/journal/api.ts';
import { planRemoval } from '../../repo/setup/file-changes.ts';
import { INSTRUCTION_FILES, instructionsIn } from '../config/instructions.ts';
import { CLIENTS } from '../index.ts';
import { editsFor } from './init.ts';
import { carryOut, type SetupReport } from './report.ts';
import { launcherFor } from './selection.ts';
import { ignoreRules, settingsFile } from './settings-file.ts';

/** Takes back what `init` did, in this clone or another. The queue and the logs are the user's. */
export async function uninstall(workspace: Workspace, dryRun = false): Promise<SetupReport> {
  const { repository, store } = workspace;
  const { root } = repository;
  const launcher = launcherFor(root);
  const git = await planGitRemoval(workspace);
  const files = await planRemoval(repository, [
    settingsFile({}),
    ignoreRules([]),
    ...CLIENTS.flatMap((client) => editsFor(client, root, launcher)),
    ...INSTRUCTION_FILES.map(instructionsIn),
    ...git.edits,
  ]);
  const outcome = await carryOut(files, git.steps, dryRun);

  const isDeleted = (path: string) =>
    files.changes.some((change) => change.path === path && change.action === 'delete');
  const database = store.location.kind === 'sqlite' ? [relative(root, store.location.path)] : [];
  const kept = [SETTINGS_FILE, '.agents/sessions', '.agents/memories', ...database].filter(
    (path) => existsSync(join(root, path)) && !isDeleted(path),
  );
  const advice = kept.length > 0 ? [`Your data is kept: ${kept.join(', ')}.`] : [];
  return { ...outcome, advice: [...git.advice, ...advice] };
}
