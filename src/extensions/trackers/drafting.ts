import {
  acceptanceTestsOf,
  cancelTask,
  changePlan,
  lockTask,
  requirePlan,
} from '../../core/tasks/api.ts';
import type { Context, Tx } from '../../engine/context.ts';
import { BatonError } from '../../kernel/errors.ts';
import { storable } from '../../kernel/text.ts';
import type { AcceptanceTestRow } from '../../store/schema/submissions.ts';
import { applyChanges } from './apply.ts';
import { collectPlan } from './exporting.ts';
import { type FindingCode, ImportFindings } from './findings.ts';
import { asName, type IncomingTask, translate } from './incoming-tasks.ts';
import type { IncomingSource, Known } from './matching.ts';
import { stateOf } from './merging.ts';
import { readText } from './recognise.ts';
import { reconcileWith } from './reconcile.ts';
import { WRITERS } from './writers.ts';

// A planner is handed its draft as a plan file, and hands a plan file back. The two are merged as
// two imports of one source are, so what a person edits in the meantime is kept.

/** An import guesses its way past these. A planner can be asked what it meant. */
const MISTAKES: FindingCode[] = ['DUPLICATE_ID', 'UNKNOWN_PRIORITY'];

/** The draft as a plan file, with the ids that people see and no hidden test. Undefined if empty. */
export async function writeDraftFile(ctx: Context, planId: string): Promise<string | undefined> {
  const request = { plan_id: planId, status: ['queued' as const, 'blocked' as const] };
  const plan = await ctx.store.transact('snapshot', (tx) =>
    collectPlan(tx, request, { usesOwnIds: true }),
  );
  if (plan.tasks.length === 0) return undefined;
  const tasks = plan.tasks.map((task) => {
    const visible = task.accept?.filter(({ hidden }) => !hidden);
    return { ...task, accept: visible?.length ? visible : undefined };
  });
  return WRITERS.yaml({ ...plan, tasks });
}

export interface DraftFiles {
  planId: string;
  /** What to call the file in messages. */
  name: string;
  /** What `writeDraftFile` gave before the planner began. */
  before: string | undefined;
  after: string;
  /** Throws if the draft is no longer the caller's to change. */
  guard(tx: Tx): Promise<unknown>;
}

/** Makes the draft what the file says. If anything is wrong, it returns that and changes nothing. */
export async function applyDraftFile(ctx: Context, files: DraftFiles): Promise<string[]> {
  const { planId, name } = files;
  const findings = new ImportFindings();
  let after: IncomingSource;
  try {
    after = await readDraft(ctx, files.after, name, findings);
  } catch (error) {
    if (error instanceof BatonError && error.kind === 'invalid') return [error.message];
    throw error;
  }
  const before = files.before
    ? await readDraft(ctx, files.before, name, new ImportFindings())
    : undefined;

  return ctx.write(async (tx) => {
    await files.guard(tx);
    const { known, removed } = await matchDraft(tx, before?.arrivals ?? [], after.arrivals);
    const source = { id: planId, format: after.format, name: null, path: null, plan_id: planId };
    const reconciled = await reconcileWith(tx, after, { source, known }, findings);
    const problems = [
      ...findings.all
        .filter(({ outcome, code }) => outcome === 'lost' || MISTAKES.includes(code))
        .map(({ where, message }) => `${where}: ${message}`),
      ...reconciled.entries.flatMap(({ arrival, known, after: needs }) => [
        ...(known || arrival.status === 'queued'
          ? []
          : [`${arrival.where}: a new task has no status.`]),
        ...needs.flatMap((id) =>
          removed.includes(id) ? `${arrival.where}: waits for ${id}, which you have removed.` : [],
        ),
      ]),
      ...reconciled.updates.flatMap(({ entry: { arrival }, takesStatus }) =>
        takesStatus && arrival.status === 'complete'
          ? `${arrival.where}: a plan cannot mark a task complete. Remove it if it is not needed.`
          : [],
      ),
    ];
    if (problems.length > 0) return problems;

    await applyChanges(tx, reconciled);
    for (const id of removed) {
      await cancelTask(
        tx,
        await lockTask(tx, id),
        'The planner removed it from the draft.',
        new Map(),
      );
    }
    const description = after.planDescription || undefined;
    await changePlan(tx, await requirePlan(tx, planId), { title: after.name, description });
    return [];
  });
}

async function readDraft(ctx: Context, text: string, name: string, findings: ImportFindings) {
  const { sources } = await readText(text, { name, findings, format: 'plan', mayLackTasks: true });
  const [source = { name: undefined, tasks: [] }] = sources;
  const checks = Object.keys((await ctx.settings()).checks);
  const arrivals = translate(source, { findings, checks, statuses: new Map() });
  const title = asName(source.name ?? '');
  return {
    format: 'plan',
    name: title || undefined,
    isNameFinal: true,
    path: undefined,
    planTitle: title,
    planDescription: storable(source.description ?? ''),
    arrivals: arrivals.map((arrival) => ({ ...arrival, plan: undefined })),
    notWork: new Set(),
  } satisfies IncomingSource;
}

/** Pairs each task of the earlier file with its successor, by its id or by the id it first had. */
async function matchDraft(tx: Tx, before: IncomingTask[], after: IncomingTask[]) {
  const unmatched = new Map(after.map((arrival) => [arrival.id, arrival]));
  const known = new Map<string, Known>();
  const removed: string[] = [];
  for (const earlier of before) {
    const task = await lockTask(tx, earlier.id);
    const later = unmatched.get(task.id) ?? unmatched.get(task.external_id ?? '');
    if (!later) {
      // A file with no tasks only describes those that were added with tools.
      if (after.length > 0) removed.push(task.id);
      continue;
    }
    unmatched.delete(later.id);
    const tests = await acceptanceTestsOf(tx, task.id);
    for (const arrival of [earlier, later]) restoreHiddenTests(arrival, tests);
    const state = { ...stateOf(earlier), after: earlier.after, parent: earlier.parent ?? null };
    known.set(later.id, { task, state });
  }
  return { known, removed };
}

/** The planner was not shown them, so their absence from its file says nothing. */
function restoreHiddenTests({ details }: IncomingTask, tests: AcceptanceTestRow[]): void {
  const written = details.accept ?? [];
  const unseen = tests.filter(
    (test) => test.hidden && written.every(({ path }) => path !== test.path),
  );
  details.accept = [
    ...written,
    ...unseen.map(({ path, content }) => ({ path, content, hidden: true })),
  ];
}
