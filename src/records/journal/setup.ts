import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import type { Workspace } from '../../engine/workspace.ts';
import { countTokens } from '../../kernel/tokens.ts';
import { git } from '../../repo/git.ts';
import { OWN_PATHS } from '../../repo/own-files.ts';
import { currentBranch } from '../../repo/repository.ts';
import type { FileEdit, SetupFinding, SetupPlan } from '../../repo/setup/changes.ts';
import { markedBlock } from '../../repo/setup/marked-block.ts';
import { composeDashboard } from './dashboard/publishing.ts';
import { findStaleness } from './dashboard/staleness.ts';
import { isGenerated } from './dashboard/text.ts';
import { defaultBranchName } from './default-branch.ts';
import { BUDGETS } from './enforcement/budget.ts';
import {
  AGGREGATE_DRIVER,
  configRemoval,
  configSteps,
  DASHBOARD_DRIVER,
} from './enforcement/git-config.ts';
import { hookRemoval, inspectHook } from './enforcement/hook.ts';
import { readIn } from './files.ts';
import { fillTemplate, WORKFLOW } from './templates.ts';

const INIT = 'Run `baton init`.';
const WORKFLOW_OFFER =
  'Run `baton dashboard` after each merge. On GitHub, `baton workflow` adds a workflow that does it.';

/** Baton's parts of the committed files that hold the rules. */
export function ruleEdits(): FileEdit[] {
  return [
    markedBlock({
      path: '.gitattributes',
      purpose: 'merge rules',
      markers: ['# baton:begin', '# baton:end'],
      body: [
        `${OWN_PATHS.dashboard} merge=${DASHBOARD_DRIVER}`,
        `${OWN_PATHS.branchHandoffs}**/*.md merge=${AGGREGATE_DRIVER}`,
        // GitHub then folds the logs away in a pull request, and leaves them out of its statistics.
        `${OWN_PATHS.sessionLogs}** linguist-generated`,
      ].join('\n'),
    }),
    markedBlock({
      path: '.agents/SESSION-PROTOCOL.md',
      purpose: 'session protocol',
      markers: ['<!-- baton:begin -->', '<!-- baton:end -->'],
      body: fillTemplate('SESSION-PROTOCOL.md'),
    }),
  ];
}

/**
 * Creates the dashboard if there is none. An existing one is left to `baton dashboard`, or to the
 * person who wrote it.
 */
function firstDashboard(workspace: Workspace): FileEdit {
  return {
    path: OWN_PATHS.dashboard,
    purpose: 'dashboard',
    install: (text) => text ?? composeDashboard(workspace, workspace.repository.root, () => {}),
  };
}

/** The git half of `baton init`. */
export async function planGitSetup(workspace: Workspace): Promise<SetupPlan> {
  const { repository } = workspace;
  const name = await defaultBranchName(workspace);
  const isOnDefault = (await currentBranch(repository.root)) === name;
  const hook = await inspectHook(repository);
  const dashboard = examineDashboard(repository.root, name);
  const willWrite = isOnDefault && !existsSync(join(repository.root, OWN_PATHS.dashboard));
  const advice = [
    hook.kind === 'managed' &&
      !hook.isCalled &&
      `Commits go through ${hook.manager}, which Baton leaves alone. ${hook.remedy}`,
    dashboard.status !== 'ok' && !willWrite && `${dashboard.detail} ${dashboard.remedy}`,
    !existsSync(join(repository.root, WORKFLOW)) && WORKFLOW_OFFER,
  ];
  return {
    edits: [...ruleEdits(), ...(isOnDefault ? [firstDashboard(workspace)] : [])],
    steps: [
      ...(await configSteps(repository.root, name)),
      ...(hook.kind === 'installable' ? [hook.step] : []),
    ],
    advice: advice.filter((line) => line !== false),
  };
}

/** The git half of `baton uninstall`. Logs, handoffs and archives are the user's, and stay. */
export async function planGitRemoval(workspace: Workspace): Promise<SetupPlan> {
  const { repository } = workspace;
  const hook = await inspectHook(repository);
  const isCalled = hook.kind === 'managed' && hook.isCalled;
  return {
    edits: [...ruleEdits(), firstDashboard(workspace)],
    steps: [...(await configRemoval(repository.root)), ...hookRemoval(repository)],
    advice: isCalled ? [`Remove your \`baton guard --staged\` line from ${hook.manager}.`] : [],
  };
}

/** The git half of `baton doctor`. */
export async function diagnoseGit(workspace: Workspace): Promise<SetupFinding[]> {
  const { root } = workspace.repository;
  const name = await defaultBranchName(workspace);
  const dashboard = examineDashboard(root, name);
  const stale = dashboard.status === 'ok' ? await findStaleness(workspace) : undefined;
  return [
    await examineHook(workspace),
    await examineMerging(root, name),
    stale ? problem(dashboard.subject, 'warning', stale.detail, stale.remedy) : dashboard,
  ];
}

function problem(
  subject: string,
  status: 'warning' | 'failed',
  detail: string,
  remedy: string,
): SetupFinding {
  return { subject, status, detail, remedy };
}

async function examineHook({ repository }: Workspace): Promise<SetupFinding> {
  const subject = 'pre-commit hook';
  const hook = await inspectHook(repository);
  if (hook.kind === 'installable') {
    return problem(
      subject,
      'failed',
      'It is missing or out of date. Git does not clone hooks.',
      INIT,
    );
  }
  if (hook.kind === 'managed' && !hook.isCalled) {
    return problem(
      subject,
      'warning',
      `Baton's does not run: commits go through ${hook.manager}.`,
      hook.remedy,
    );
  }
  const folders = [
    ...(process.env.PATH ?? '').split(delimiter),
    join(repository.root, 'node_modules/.bin'),
  ];
  if (!folders.some((folder) => existsSync(join(folder, 'baton')))) {
    return problem(
      subject,
      'warning',
      'It cannot find baton, and so checks nothing.',
      'Put baton on the PATH.',
    );
  }
  const via = hook.kind === 'managed' ? hook.manager : hook.file;
  return { subject, status: 'ok', detail: `${via} guards the dashboard` };
}

/** Git is asked which drivers apply, as a later line or another attributes file can overrule ours. */
async function examineMerging(root: string, name: string): Promise<SetupFinding> {
  const subject = 'merge drivers';
  const samples = [OWN_PATHS.dashboard, `${OWN_PATHS.branchHandoffs}any/branch/handoff.md`];
  const applied = await git(root, ['check-attr', 'merge', '--', ...samples]);
  if (
    ![DASHBOARD_DRIVER, AGGREGATE_DRIVER].every((driver) => applied.includes(`merge: ${driver}`))
  ) {
    const remedy = "Run `baton init`, and keep Baton's lines last in .gitattributes.";
    return problem(subject, 'failed', '.gitattributes does not select them.', remedy);
  }
  const lacking = (await configSteps(root, name)).map(({ description }) => description);
  if (lacking.length === 0)
    return { subject, status: 'ok', detail: `registered; ${name} is the default branch` };
  return problem(
    subject,
    'failed',
    `This clone's git configuration lacks: ${lacking.join(', ')}.`,
    INIT,
  );
}

function examineDashboard(root: string, name: string): SetupFinding {
  const [subject, path] = ['dashboard', OWN_PATHS.dashboard];
  const text = readIn(root, path);
  if (text === undefined)
    return problem(
      subject,
      'warning',
      `There is no ${path}.`,
      `Run \`baton dashboard\` on ${name}.`,
    );
  const tokens = countTokens(text);
  const remedy = `Run \`baton ${isGenerated(text) ? 'dashboard' : 'migrate'}\` on ${name}.`;
  if (tokens > BUDGETS.dashboard) {
    return problem(
      subject,
      'failed',
      `${path} has ${tokens} tokens, over its limit of ${BUDGETS.dashboard}.`,
      remedy,
    );
  }
  if (!isGenerated(text)) return problem(subject, 'warning', `${path} is written by hand.`, remedy);
  return { subject, status: 'ok', detail: `${path} has ${tokens} of ${BUDGETS.dashboard} tokens` };
}
