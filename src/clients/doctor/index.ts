import { sql } from 'kysely';
import type { Connection } from '../../engine/connection.ts';
import { type CallOptions, Context } from '../../engine/context.ts';
import type { Workspace } from '../../engine/workspace.ts';
import { diagnoseGithub } from '../../extensions/github/api.ts';
import { DAY, formatDuration } from '../../kernel/clock.ts';
import { messageOf } from '../../kernel/errors.ts';
import { SETTINGS_FILE } from '../../kernel/settings/index.ts';
import { diagnoseGit } from '../../records/journal/api.ts';
import { resolveCommit } from '../../repo/git.ts';
import { describeOldGit } from '../../repo/git-version.ts';
import type { SetupFinding } from '../../repo/setup/changes.ts';
import { examineDisk } from '../../store/engines/sqlite-disk.ts';
import { describeLocation } from '../../store/location.ts';
import { lastHookFailure } from '../hooks/failures.ts';
import { preflight } from '../preflight/index.ts';
import { missingAdvisedSettings } from '../setup/advised-settings.ts';
import { connectedClients } from '../setup/selection.ts';
import { ClientExaminer } from './clients.ts';
import { type Diagnosis, failed, ok, warning } from './diagnosis.ts';

export interface DoctorOptions extends Pick<CallOptions, 'signal' | 'onProgress'> {
  skipChecks?: boolean | undefined;
}

/** Tries each part of the set-up for real. One that fails does not hide the state of the others. */
export async function diagnose(
  { workspace, caller }: Connection,
  options: DoctorOptions,
): Promise<SetupFinding[]> {
  const { root } = workspace.repository;
  const findings: SetupFinding[] = [];
  const examine = async (
    subject: string,
    remedy: string,
    work: () => Promise<Diagnosis | SetupFinding[]>,
  ) => {
    options.onProgress?.({ message: `Examining: ${subject}` });
    const found = await work().catch((error) => failed(messageOf(error), remedy));
    findings.push(...(Array.isArray(found) ? found : [{ subject, ...found }]));
  };

  const settingsRemedy = `Mend ${SETTINGS_FILE}, and commit it on the default branch.`;
  await examine('settings', settingsRemedy, () => examineSettings(workspace));
  const databaseRemedy = 'Check BATON_DB, the permissions and the disk, or run `baton restore`.';
  await examine('database', databaseRemedy, () => examineDatabase(workspace));
  const disk = examineDisk(workspace.store.location);
  if (disk) findings.push({ subject: 'disk', ...warning(disk.detail, disk.remedy) });
  const oldGit = await describeOldGit(root);
  if (oldGit) findings.push({ subject: 'git', ...failed(oldGit, 'Install a newer one.') });
  await examine('git', 'Mend that, then run `baton init`.', () => diagnoseGit(workspace));

  const clients = connectedClients(root);
  const examiner = new ClientExaminer(root);
  for (const client of clients) {
    await examine(client.title, 'Run `baton init`.', () => examiner.examine(client));
  }
  if (clients.length === 0) {
    const remedy = 'If you use one, name it, as in `baton init --clients claude`.';
    const verdict = warning('No coding client is connected.', remedy);
    findings.push({ subject: 'clients', ...verdict });
  }
  const failure = lastHookFailure(workspace.repository);
  if (failure && Date.now() - failure.at < DAY) {
    const detail = `One failed ${formatDuration(Date.now() - failure.at)} ago: ${failure.message}`;
    const remedy = 'Mend that. Agents were not disturbed, and the next session clears this.';
    findings.push({ subject: 'hooks', ...warning(detail, remedy) });
  }

  if (!(await workspace.settings().catch(() => undefined))) return findings;
  await examine('GitHub', databaseRemedy, () =>
    diagnoseGithub(new Context(workspace, caller, options)),
  );
  if (!options.skipChecks) {
    const ctx = new Context(workspace, caller, options);
    await examine('worktree', 'Mend that: no task can start without one.', () =>
      examineFreshWorktree(ctx),
    );
  }
  findings.push(...(await suggestSettings(workspace)));
  return findings;
}

async function examineSettings(workspace: Workspace): Promise<Diagnosis> {
  const { settings, source, defaultBranch, hasUncommittedEdits } =
    await workspace.settingsInForce();
  const commit = `Commit ${SETTINGS_FILE} on ${defaultBranch.name}.`;
  if (source === 'defaults') return warning(`There is no ${SETTINGS_FILE}.`, 'Run `baton init`.');
  if (hasUncommittedEdits) return warning(`Edits to ${SETTINGS_FILE} are not in force.`, commit);
  if (Object.keys(settings.checks).length === 0) {
    const detail = 'There are no checks, so "done" rests on the word of the agent.';
    return warning(detail, `Add checks to ${SETTINGS_FILE}.`);
  }
  if (source === 'committed') return ok(`${SETTINGS_FILE} is committed on ${defaultBranch.name}`);
  return warning(`${SETTINGS_FILE} is not committed, so an agent could loosen its checks.`, commit);
}

async function examineDatabase(workspace: Workspace): Promise<Diagnosis> {
  const { store } = workspace;
  const location = describeLocation(store.location);
  await workspace.assertOwnDatabase();
  await store.assertWritable();
  if (store.kind === 'postgres') return ok(`${location} can be read and written`);
  const { rows } = await sql<{ quick_check: string }>`pragma quick_check(1)`.execute(store.db);
  const result = rows[0]?.quick_check;
  if (result === 'ok') return ok(`${location} is sound, and can be written`);
  return failed(`${location} is damaged: ${result}`, 'Move it aside, and run `baton restore`.');
}

async function examineFreshWorktree(ctx: Context): Promise<SetupFinding[]> {
  const commit = await resolveCommit(ctx.repository.root, 'HEAD');
  if (commit === undefined) {
    const diagnosis = warning('There is no commit to try the checks on.', 'Make the first one.');
    return [{ subject: 'worktree', ...diagnosis }];
  }
  const findings = await preflight(ctx, { commit, reuse: false });
  const remedy = 'Run the checks in your checkout, and compare.';
  return [
    ...findings.map(({ stopsRun: _, ...finding }) => finding),
    ...ctx.warnings.map((detail) => ({ subject: 'worktree', ...warning(detail, remedy) })),
  ];
}

/** Leaving these out is no fault, since an absent setting keeps the behaviour that a project knows. */
async function suggestSettings(workspace: Workspace): Promise<SetupFinding[]> {
  const missing = await missingAdvisedSettings(await workspace.settingsInForce());
  return missing.map(({ line, why }) => ({
    subject: 'suggestion',
    ...ok(`Add \`${line}\` to ${SETTINGS_FILE}. ${why}`),
  }));
}
