import { userInfo } from 'node:os';
import type { CallerOptions } from './engine/caller.ts';
import { Connection } from './engine/connection.ts';
import type { Operation } from './engine/operation.ts';
import { Workspace, type WorkspaceOptions } from './engine/workspace.ts';
import { access } from './features/access/index.ts';
import { activity } from './features/activity/index.ts';
import { assessments } from './features/assessments/index.ts';
import { backups } from './features/backups/index.ts';
import { board } from './features/board/index.ts';
import { briefs } from './features/briefs/index.ts';
import { checks } from './features/checks/index.ts';
import { completion } from './features/completion/index.ts';
import { costs } from './features/costs/index.ts';
import { decisions } from './features/decisions/index.ts';
import { gates } from './features/gates/index.ts';
import { handoffs } from './features/handoffs/index.ts';
import { journal } from './features/journal/index.ts';
import { knowledge } from './features/knowledge/index.ts';
import { landing } from './features/landing/index.ts';
import { memory } from './features/memory/index.ts';
import { notifications } from './features/notifications/index.ts';
import { overview } from './features/overview/index.ts';
import { plans } from './features/plans/index.ts';
import { queue } from './features/queue/index.ts';
import { rollbacks } from './features/rollbacks/index.ts';
import { sessions } from './features/sessions/index.ts';
import { specs } from './features/specs/index.ts';
import { statusFile } from './features/status-file/index.ts';
import { trackers } from './features/trackers/index.ts';
import { upkeep } from './features/upkeep/index.ts';
import { invalid } from './kernel/errors.ts';
import { didYouMean } from './kernel/text.ts';

/** In the order in which they take part in a call. Dead check runs are settled before leases. */
const FEATURES = [
  activity,
  checks,
  queue,
  completion,
  plans,
  overview,
  board,
  sessions,
  briefs,
  memory,
  knowledge,
  handoffs,
  journal,
  statusFile,
  specs,
  decisions,
  gates,
  notifications,
  assessments,
  rollbacks,
  costs,
  upkeep,
  landing,
  access,
  trackers,
  backups,
] as const;

export type AnyOperation = (typeof FEATURES)[number]['operations'][number];

/** The table of operations. */
export const OPERATIONS: readonly Operation[] = FEATURES.flatMap(
  (feature): readonly Operation[] => feature.operations,
);

export function requireOperation(
  name: string,
  among: readonly Operation[] = OPERATIONS,
): Operation {
  const operation = among.find((candidate) => candidate.name === name);
  if (operation) return operation;
  const names = among.map((candidate) => candidate.name);
  const advice = didYouMean(name, names) || ` There are: ${names.join(', ')}.`;
  throw invalid('UNKNOWN_TOOL', `There is no tool "${name}".${advice}`);
}

export function openWorkspace(options: WorkspaceOptions): Promise<Workspace> {
  return Workspace.open(FEATURES, options);
}

/** A workspace with one connection, which is all that most front ends need. */
export async function connect(options: WorkspaceOptions & CallerOptions) {
  const workspace = await openWorkspace(options);
  const connection = new Connection(workspace, options);
  const close = async () => {
    await connection.close();
    await workspace.store.close();
  };
  return { connection, close };
}

/** The name under which the person at this machine acts. */
export function localUser(): string {
  try {
    return userInfo().username;
  } catch {
    // A container may run under an id that has no entry in its user database.
    return 'user';
  }
}
