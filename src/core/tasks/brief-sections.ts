import type { Context } from '../../engine/context.ts';
import type { BriefSection, BriefSubject } from '../../engine/feature.ts';
import { inlineCode } from '../../kernel/markdown.ts';
import { clip, listSome, oneLine, plural } from '../../kernel/text.ts';
import { fromJson } from '../../store/json.ts';
import type { ClaimRow, TaskRow } from '../../store/schema/queue.ts';
import type { Lookup, Reader } from '../../store/sql.ts';
import { acceptanceTestsOf, selectAcceptanceTests } from './acceptance-tests.ts';
import { claimsSinceRevert, selectClaimsOn } from './claims.ts';
import { selectPrerequisites } from './links.ts';
import { codeToMerge } from './missing-code.ts';
import { type Predecessor, predecessorsOf, selectCompletedBefore } from './predecessors.ts';
import { recentNotes, selectLatestNotes } from './progress.ts';
import { ATTEMPTS_PER_RUN, priorityAt, RUNS_PER_TASK } from './rules.ts';
import { findTask } from './tasks.ts';

const NOTES_SHOWN = 5;

export function queueBriefLookups(_ctx: Context, { task }: BriefSubject): Lookup[] {
  if (!task) return [];
  return [
    selectClaimsOn.lookup({ taskId: task.id }),
    selectAcceptanceTests.lookup({ taskId: task.id }),
    selectPrerequisites.lookup(task),
    selectCompletedBefore.lookup(task),
    selectLatestNotes.lookup({ taskId: task.id, limit: NOTES_SHOWN }),
  ];
}

/** What the queue knows that a worker should: the task, its checks, its past, and the work before it. */
export async function queueBriefSections(
  ctx: Context,
  { task, claim }: BriefSubject,
  reader: Reader,
) {
  if (!task) return [];
  const source = `get_task ${task.id}`;
  const earlier = (await claimsSinceRevert(reader, task.id)).filter(({ id }) => id !== claim?.id);
  const predecessors = await predecessorsOf(reader, task);
  const sections = [
    taskSection(task),
    claim && checksSection(task, claim),
    await acceptanceSection(reader, task, claim),
    failureSection(task),
    await parentSection(reader, task),
    savedWorkSection(earlier, claim ?? { host: ctx.workspace.host, worktree: ctx.worktree }),
    await mergeSection(ctx, predecessors, claim),
    await notesSection(reader, task, predecessors),
  ];
  return sections.flatMap((section): BriefSection[] => (section ? [{ source, ...section }] : []));
}

type Section = Omit<BriefSection, 'source'> & { source?: string };

const VERDICT_ADVICE =
  'Unless the task names another way to report, give your verdict in complete_task, as ' +
  'verification.all_passed, with your reasons in notes. From a shell, use `baton done` with --passed ' +
  'or --failed. If you found fault or could not check, the verdict is false: a person is then asked, ' +
  'and what waits for this task goes on waiting.';

function taskSection(task: TaskRow): Section {
  const scope = fromJson(task.scope);
  const stories = fromJson(task.story_refs);
  const context = fromJson(task.context);
  const facts = [
    `Priority ${priorityAt(task.priority)}. Run ${Math.min(task.retry_count + 1, RUNS_PER_TASK)} of ${RUNS_PER_TASK}.`,
    scope.length > 0 && `Change only: ${listSome(scope.map(inlineCode), 12)}.`,
    stories.length > 0 && `Stories: ${listSome(stories)}.`,
  ];
  const parts = [
    facts.filter(Boolean).join(' '),
    task.description !== task.title && task.description,
    task.type === 'validation' && VERDICT_ADVICE,
    Object.keys(context).length > 0 && `Context: ${JSON.stringify(context)}`,
  ];
  return {
    topic: 'task',
    title: `${task.id}: ${task.title}`,
    body: parts.filter(Boolean).join('\n\n'),
  };
}

function checksSection(task: TaskRow, claim: ClaimRow): Section {
  const waived = fromJson(task.waivers).map(({ check }) => check);
  const checks = fromJson(claim.checks).filter(({ name }) => !waived.includes(name));
  const lines = [
    `Baton runs these when you complete the task; ${plural(ATTEMPTS_PER_RUN - task.attempts, 'attempt')} left.`,
    ...checks.map(({ name, run }) => `- ${name}: ${inlineCode(run)}`),
  ];
  const unchecked = 'None apply. Test the work yourself, and report that in `verification`.';
  return {
    topic: 'checks',
    title: 'Checks',
    body: checks.length > 0 ? lines.join('\n') : unchecked,
  };
}

async function acceptanceSection(reader: Reader, task: TaskRow, claim: ClaimRow | undefined) {
  const tests = await acceptanceTestsOf(reader, task.id);
  if (tests.length === 0) return undefined;
  const visible = tests.flatMap(({ path, hidden }) => (hidden ? [] : inlineCode(path)));
  const hidden = tests.length - visible.length;
  const where = claim?.worktree ? 'in your worktree' : 'which get_task gives with part accept';
  const lines = [
    visible.length > 0 &&
      `Make these pass, ${where}: ${listSome(visible, 12)}. Baton runs its own copies, so editing them changes nothing.`,
    hidden > 0 && `Baton runs ${plural(hidden, 'hidden test file')} on your work.`,
  ];
  const body = lines.filter(Boolean).join('\n');
  return { topic: 'checks', title: 'Acceptance tests', body } satisfies Section;
}

function failureSection(task: TaskRow): Section | undefined {
  const problem = fromJson(task.problem);
  if (!problem) return undefined;
  const output = problem.output ?? problem.last_error;
  return {
    topic: 'failure',
    title: task.status === 'blocked' ? 'Blocked' : 'Last failure',
    body: `${problem.code}: ${problem.message}`,
    output: typeof output === 'string' ? output : undefined,
  };
}

async function parentSection(reader: Reader, task: TaskRow): Promise<Section | undefined> {
  const parent = task.parent_id === null ? undefined : await findTask(reader, task.parent_id);
  if (!parent) return undefined;
  const title = `Part of ${parent.id}: ${parent.title}`;
  const body = parent.description === parent.title ? '' : parent.description;
  return { topic: 'notes', title, body, source: `get_task ${parent.id}` };
}

function savedWorkSection(
  earlier: ClaimRow[],
  here: Pick<ClaimRow, 'host' | 'worktree'>,
): Section | undefined {
  const previous = earlier.find((candidate) => fromJson(candidate.work)?.commit);
  const work = previous && fromJson(previous.work);
  if (!previous || !work) return undefined;
  const saved = work.ref ?? work.commit;
  const isHere = previous.worktree === here.worktree && previous.host === here.host;
  const lines = [
    `${previous.worker_id} had changed ${listSome(work.files.map(inlineCode), 8)}.`,
    isHere
      ? `That was in this worktree; a copy is saved at ${saved}.`
      : `See it with \`git show ${saved}\`; build on it with \`git merge ${saved}\`.`,
    previous.host !== here.host && `It was saved on ${previous.host}, and may need fetching.`,
    work.left_out.length > 0 && `Not saved: ${listSome(work.left_out.map(inlineCode))}.`,
    work.set_aside?.length && `Set aside, and not in the files: ${listSome(work.set_aside)}.`,
  ];
  return { topic: 'code', title: 'Saved work', body: lines.filter(Boolean).join('\n') };
}

async function mergeSection(
  ctx: Context,
  predecessors: Predecessor[],
  claim: ClaimRow | undefined,
) {
  const missing = await codeToMerge(ctx, predecessors, claim);
  if (missing.length === 0) return undefined;
  const lines = missing.map(({ taskId, commit, branch }) => {
    const origin = branch === null ? taskId : `${taskId}, from branch ${branch}`;
    return `- \`git merge ${commit}\` (${origin})`;
  });
  const body = ['This task builds on finished work that your worktree lacks:', ...lines].join('\n');
  return { topic: 'code', title: 'Merge first', body } satisfies Section;
}

async function notesSection(reader: Reader, task: TaskRow, predecessors: Predecessor[]) {
  const progress = await recentNotes(reader, task.id, NOTES_SHOWN);
  const lines = [
    ...(task.notes ? [`- The last run of this task: ${oneLine(task.notes)}`] : []),
    ...progress.map((note) => `- ${note.actor}: ${clip(oneLine(note.message), 400)}`),
    ...predecessors
      .filter(({ depth, notes }) => depth === 1 && notes)
      .map(
        ({ id, title, notes }) =>
          `- ${id} (${clip(title, 60)}): ${clip(oneLine(notes ?? ''), 1200)}`,
      ),
  ];
  if (lines.length === 0) return undefined;
  const source = 'get_task, on this task and its dependencies';
  return { topic: 'notes', title: 'Notes', body: lines.join('\n'), source } satisfies Section;
}
