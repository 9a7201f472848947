import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { configuredChecks } from '../../core/checks/api.ts';
import type { Workspace } from '../../engine/workspace.ts';
import { unique } from '../../kernel/collections.ts';
import { SETTINGS_FILE } from '../../kernel/settings/index.ts';
import { planGitSetup } from '../../records/journal/api.ts';
import { tryGit } from '../../repo/git.ts';
import type { FileEdit } from '../../repo/setup/changes.ts';
import { planInstall } from '../../repo/setup/file-changes.ts';
import { examineDisk } from '../../store/engines/sqlite-disk.ts';
import { CLIENT_NAMES, type Client, type ClientName, type Launcher } from '../client.ts';
import { instructionsIn } from '../config/instructions.ts';
import { requireClient } from '../index.ts';
import { type DetectedSettings, detectSettings } from '../toolchains/detection.ts';
import type { Checks } from '../toolchains/toolchain.ts';
import { isOnPath, type LauncherChoice } from './launcher.ts';
import { carryOut, type SetupReport } from './report.ts';
import { connectedClients, detectClients, launcherFor } from './selection.ts';
import { ignoreRules, settingsFile } from './settings-file.ts';

export interface InitOptions extends LauncherChoice {
  /** Default: those that are connected already, else those that are detected. */
  clients?: string[] | undefined;
  dryRun?: boolean | undefined;
}

export interface InitReport extends SetupReport {
  clients: { name: ClientName; title: string; approval: string }[];
  /** The top of the repository, from which the paths and the commands start. */
  root: string;
  checks: Checks;
  setup: string | null;
}

export function editsFor(client: Client, root: string, launcher: Launcher): FileEdit[] {
  const { server, hooks, instructions, others = [] } = client.files(root, launcher);
  return [server, hooks, ...others, instructionsIn(instructions)];
}

export async function init(workspace: Workspace, options: InitOptions): Promise<InitReport> {
  const { repository } = workspace;
  const { root } = repository;
  const launcher = launcherFor(root, options);
  const { clients, unconnected } = chooseClients(root, options.clients);
  const settings = await findSettings(workspace);
  const { checks, setup, unignored, problems } = settings;
  const { defaultBranch } = await workspace.settingsInForce();
  const git = await planGitSetup(workspace);

  const forClients = clients.flatMap((client) => editsFor(client, root, launcher));
  const edits = [
    settingsFile(settings, defaultBranch.name),
    ...(unignored.length > 0 ? [ignoreRules(unignored)] : []),
    // Most agents read this file, and any of them can work from the queue through a shell.
    ...(clients.length > 0 ? forClients : [instructionsIn('AGENTS.md')]),
    ...git.edits,
  ];
  const files = await planInstall(repository, edits);
  const outcome = await carryOut(files, git.steps, options.dryRun ?? false);

  const paths = files.changes.map(({ path }) => path);
  const ignored =
    paths.length > 0 ? await tryGit(root, ['check-ignore', '--', ...paths]) : undefined;
  const [program = 'baton'] = launcher.baton;
  const disk = examineDisk(workspace.store.location);
  const advice = [
    ...problems,
    disk && `${disk.detail} ${disk.remedy}`,
    !program.includes('/') &&
      !isOnPath(program) &&
      `Put ${program} on the PATH: clients start it by that name. Or give --command.`,
    clients.length === 0 &&
      `No coding client was found. Name yours with --clients: ${CLIENT_NAMES.join(', ')}.`,
    unconnected.length > 0 && `To connect more: baton init --clients ${unconnected.join(',')}`,
    Object.keys(checks).length === 0 &&
      `Add checks to ${SETTINGS_FILE}. Until then, "done" rests on the agent's word.`,
    ...git.advice,
    paths.length > 0 && 'Commit these files, so that every worktree and clone has them.',
    !!ignored &&
      `Git ignores ${ignored.split('\n').join(', ')}. Use \`git add -f\`, or run init in each worktree.`,
  ];
  return {
    ...outcome,
    clients: clients.map(({ name, title, approval }) => ({ name, title, approval })),
    root,
    checks,
    setup: setup ?? null,
    advice: advice.filter((line) => typeof line === 'string'),
  };
}

/** A second run keeps to the first one's choice, and only mentions what else it finds. */
function chooseClients(root: string, named: string[] | undefined) {
  if (named) return { clients: unique(named.map((name) => requireClient(name))), unconnected: [] };
  const connected = connectedClients(root);
  const detected = detectClients(root, connected);
  const clients = connected.length > 0 ? connected : detected;
  const others = detected.filter((client) => !clients.includes(client));
  return { clients, unconnected: others.map(({ name }) => name) };
}

async function findSettings(workspace: Workspace): Promise<DetectedSettings> {
  const { root } = workspace.repository;
  const { settings, source } = await workspace.settingsInForce();
  if (source === 'defaults' && !existsSync(join(root, SETTINGS_FILE))) return detectSettings(root);
  const checks = configuredChecks(settings).map(({ name, run }) => [name, run]);
  const { setup, keep } = settings.worktrees;
  return { checks: Object.fromEntries(checks), setup, keep, unignored: [], problems: [] };
}
