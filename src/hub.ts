import { userInfo } from 'node:os';
import { activity } from './agents/activity/feature.ts';
import { briefs } from './agents/briefs/feature.ts';
import { loadAccepting } from './agents/handoffs/api.ts';
import { handoffs } from './agents/handoffs/feature.ts';
import { knowledge } from './agents/knowledge/feature.ts';
import { launches } from './agents/launches/feature.ts';
import { sessionForClaim } from './agents/sessions/api.ts';
import { sessions } from './agents/sessions/feature.ts';
import { checks } from './core/checks/feature.ts';
import { completion } from './core/completion/feature.ts';
import { decisions } from './core/decisions/feature.ts';
import { gates } from './core/gates/feature.ts';
import { notifications } from './core/notifications/feature.ts';
import { queue } from './core/tasks/feature.ts';
import { plans } from './core/tasks/plans/feature.ts';
import { costs } from './delivery/costs/feature.ts';
import { landing } from './delivery/landing/feature.ts';

import { proof } from './delivery/proof/feature.ts';

import { review } from './delivery/review/feature.ts';

import type { CallerOptions } from './engine/caller.ts';
import { Connection } from './engine/connection.ts';
import type { Feature, Wiring } from './engine/feature.ts';
import type { Operation } from './engine/operation.ts';
import { Workspace, type WorkspaceOptions } from './engine/workspace.ts';
import { access } from './extensions/access/feature.ts';
import { assessments } from './extensions/assessments/feature.ts';
import { backups } from './extensions/backups/feature.ts';
import { github } from './extensions/github/feature.ts';
import { goals } from './extensions/goals/feature.ts';
import { rollbacks } from './extensions/rollbacks/feature.ts';
import { runs } from './extensions/runs/feature.ts';
import { specs } from './extensions/specs/feature.ts';
import { importIssues } from './extensions/trackers/api.ts';
import { trackers } from './extensions/trackers/feature.ts';
import { upkeep } from './extensions/upkeep/feature.ts';
import { invalid } from './kernel/errors.ts';
import { didYouMean } from './kernel/text.ts';
import { journal } from './records/journal/feature.ts';
import { statusFile } from './records/status-file/feature.ts';
import { board } from './views/board/feature.ts';
import { memory } from './views/memory-tools/feature.ts';
import { overview } from './views/overview/feature.ts';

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
  proof,
  costs,
  upkeep,
  landing,
  review,
  launches,
  access,
  trackers,
  github,
  goals,
  runs,
  backups,
] as const;

const WIRING: Wiring = {
  sessionForClaim,
  importIssues,
  withHandoff: async (...given) => (await loadAccepting()).withHandoff(...given),
};

type ValueOf<Table> = Table extends unknown ? Table[keyof Table] : never;
type AnyLoader = ValueOf<(typeof FEATURES)[number]['operations']>;

export type AnyOperation = Awaited<ReturnType<AnyLoader>>;

/** The table of operations. Building their schemas is slow, so each is loaded when it is asked for. */
const LOADERS = new Map(FEATURES.flatMap(({ operations }: Feature) => Object.entries(operations)));
const loaded = new Map<string, Operation>();

export const OPERATION_NAMES: readonly string[] = [...LOADERS.keys()];

export async function loadOperation(name: string, among = OPERATION_NAMES): Promise<Operation> {
  const load = among.includes(name) && LOADERS.get(name);
  if (!load) {
    const advice = didYouMean(name, among) || ` There are: ${among.join(', ')}.`;
    throw invalid('UNKNOWN_TOOL', `There is no tool "${name}".${advice}`);
  }
  const operation = loaded.get(name) ?? (await load());
  loaded.set(name, operation);
  return operation;
}

export function loadAllOperations(): Promise<Operation[]> {
  return Promise.all(OPERATION_NAMES.map((name) => loadOperation(name)));
}

export function openWorkspace(options: WorkspaceOptions): Promise<Workspace> {
  return Workspace.open({ features: FEATURES, wiring: WIRING }, options);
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
