import { sql } from 'kysely';
import { configuredChecks } from '../../core/checks/api.ts';
import type { CallOptions } from '../../engine/context.ts';
import type { Workspace } from '../../engine/workspace.ts';
import { DAY, formatDuration, SECOND } from '../../kernel/clock.ts';
import { messageOf } from '../../kernel/errors.ts';
import { SETTINGS_FILE } from '../../kernel/settings/index.ts';
import { clipStart, oneLine } from '../../kernel/text.ts';
import { diagnoseGit } from '../../records/journal/api.ts';
import { runCommand } from '../../repo/commands.ts';
import type { SetupFinding } from '../../repo/setup/changes.ts';
import { examineDisk } from '../../store/engines/sqlite-disk.ts';
import { describeLocation } from '../../store/location.ts';
import type { CheckCommand } from '../../store/schema/queue.ts';
import { lastHookFailure } from '../hooks/failures.ts';
import { connectedClients } from '../setup/selection.ts';
import { ClientExaminer } from './clients.ts';
import { type Diagnosis, failed, ok, warning } from './diagnosis.ts';

export interface DoctorOptions extends Pick<CallOptions, 'signal' | 'onProgress'> {
  skipChecks?: boolean | undefined;
}

const COMMAND_NOT_FOUND = 127;

/** Tries each part of the set-up for real. One that fails does not hide the state of the others. */
export async function diagnose(
  workspace: Workspace,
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
  await examine('git', 'Mend that, then run `baton init`.', () => diagnoseGit(workspace));

  const clients = connectedClients(root);
  const examiner = new ClientExaminer(root);
  for (const client of clients) {
    await examine(client.title, 'Run `baton init`.', () => examiner.examine(client));
  }
  if (clients.length === 0) {
    const verdict = warning('No coding client is connected.', 'Run `baton init`.');
    findings.push({ subject: 'clients', ...verdict });
  }
  const failure = lastHookFailure(workspace.repository);
  if (failure && Date.now() - failure.at < DAY) {
    const detail = `One failed ${formatDuration(Date.now() - failure.at)} ago: ${failure.message}`;
    const remedy = 'Mend that. Agents were not disturbed, and the next session clears this.';
    findings.push({ subject: 'hooks', ...warning(detail, remedy) });
  }

  const settings = await workspace.settings().catch(() => undefined);
  for (const check of settings && !options.skipChecks ? configuredChecks(settings) : []) {
    await examine(`check ${check.name}`, settingsRemedy, () => examineCheck(root, check, options));
  }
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

/** The run is not recorded, so that it settles nothing about any task. */
async function examineCheck(root: string, check: CheckCommand, { signal }: DoctorOptions) {
  const { exitCode, timedOut, duration, output } = await runCommand({
    command: check.run,
    wrapper: check.wrapper,
    folder: root,
    env: {
      BATON_CHECK: check.name,
      BATON_WORKTREE: root,
      BATON_DB: undefined,
      BATON_ROOT: undefined,
    },
    timeout: check.timeout_seconds * SECOND,
    signal,
  });
  const shown = `\`${check.run}\``;
  if (exitCode === 0) return ok(`${shown} passed in ${formatDuration(duration)}`);
  if (timedOut) {
    const remedy = `Make it end by itself, or raise its timeout_seconds in ${SETTINGS_FILE}.`;
    return failed(`${shown} was still running after ${formatDuration(duration)}.`, remedy);
  }
  const remedy =
    exitCode === COMMAND_NOT_FOUND
      ? `Install what it needs, or change it in ${SETTINGS_FILE}.`
      : 'Make it pass: until then, no task can be completed on this code.';
  return failed(
    `${shown} exited with ${exitCode}. ${clipStart(oneLine(output), 200)}`.trim(),
    remedy,
  );
}
