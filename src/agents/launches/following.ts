import { isHeld } from '../../core/lifecycle.ts';
import { findClaim, requireTask } from '../../core/tasks/api.ts';
import type { Context } from '../../engine/context.ts';
import { pause } from '../../kernel/clock.ts';
import type { LaunchRow } from '../../store/schema/launches.ts';
import type { TaskRow } from '../../store/schema/queue.ts';
import { messagesOn } from './messages.ts';
import { requireLaunch, runningLaunches, selectLaunches, stateOfLaunch } from './records.ts';
import { type MessageView, viewMessage } from './steering.ts';
import { type EntryView, getTranscript, type LaunchView, viewLaunch } from './watching.ts';

const LOOK_EVERY = 250;

export type Sighting =
  | { type: 'started' | 'ended'; launch: LaunchView }
  | { type: 'entry'; launch_id: string; subject: string; entry: EntryView }
  | { type: 'message'; message: MessageView };

interface Watch {
  /** A task or a launch. Without it, every agent that is at work. */
  id: string | undefined;
  follow: boolean;
  onSighting(sighting: Sighting): void;
  /** Whether any run is going on, and so may yet launch an agent. */
  isRunAtWork(): Promise<boolean>;
}

/** Replays launches, and follows them for as long as more may come. Returns a last line on why it ended. */
export async function watchAgents(ctx: Context, watch: Watch): Promise<string> {
  const { id, follow, onSighting } = watch;
  const subject = await subjectOf(ctx, watch);
  const follower = new Follower(ctx, onSighting, id === undefined);
  for (;;) {
    // Asked first, so that all which came before the end is shown.
    const ending = await subject.ending();
    for (const launch of await subject.launches()) await follower.catchUp(launch);
    if (subject.taskId) await follower.showMessages(subject.taskId);
    if (ending !== undefined || !follow || ctx.signal.aborted) return ending ?? '';
    await pause(LOOK_EVERY, ctx.signal);
  }
}

interface Subject {
  taskId?: string;
  launches(): Promise<LaunchRow[]>;
  /** Undefined while more may come. */
  ending(): Promise<string | undefined>;
}

async function subjectOf(ctx: Context, { id, isRunAtWork }: Watch): Promise<Subject> {
  const { store } = ctx;
  const inOrder = selectLaunches(store).orderBy('seq');
  if (id === undefined) {
    const [latest] = await selectLaunches(store).orderBy('seq', 'desc').limit(1).execute();
    const running = (await runningLaunches(ctx)).map(({ seq }) => seq);
    const since = inOrder.where((launch) =>
      launch.or([launch('seq', '>', latest?.seq ?? 0), launch('seq', 'in', [0, ...running])]),
    );
    const idle = 'No run is at work. `baton watch ID` replays what was done for a task.';
    return {
      launches: () => since.execute(),
      ending: async () => ((await isRunAtWork()) ? undefined : idle),
    };
  }
  if (await inOrder.where('id', '=', id).executeTakeFirst()) {
    const launches = async () => [await requireLaunch(store, id)];
    const isRunning = async () => (await runningLaunches(ctx)).some((launch) => launch.id === id);
    return { launches, ending: async () => ((await isRunning()) ? undefined : '') };
  }
  const { id: taskId } = await requireTask(store, id);
  return {
    taskId,
    launches: () => inOrder.where('task_id', '=', taskId).execute(),
    ending: async () => endingOfTask(ctx, await requireTask(store, taskId), isRunAtWork),
  };
}

async function endingOfTask(ctx: Context, task: TaskRow, isRunAtWork: Watch['isRunAtWork']) {
  if ((await runningLaunches(ctx)).some(({ task_id }) => task_id === task.id)) return undefined;
  const claim = isHeld(task) ? await findClaim(ctx.store, task.claim_id) : undefined;
  if (claim && claim.holder !== 'runner') {
    return `${claim.worker_id} holds ${task.id}. Baton did not start it, and does not see its output.`;
  }
  const isWanted = isHeld(task) || task.status === 'queued' || (await awaitsReviewer(ctx, task));
  if (isWanted && (await isRunAtWork())) return undefined;
  return `${task.id} is ${task.status.replace('_', ' ')}${isWanted ? ', and no run is at work' : ''}.`;
}

async function awaitsReviewer({ store }: Context, task: TaskRow): Promise<boolean> {
  if (task.status !== 'in_review') return false;
  const review = store.db
    .selectFrom('reviews')
    .select('waits_for')
    .where('submission_id', '=', task.submission_id);
  return (await review.executeTakeFirst())?.waits_for === 'agent';
}

/** Remembers how much of each launch has been shown. */
class Follower {
  readonly #ctx: Context;
  readonly #show: Watch['onSighting'];
  readonly #onlyRecent: boolean;
  readonly #positions = new Map<string, string>();
  readonly #finished = new Set<string>();
  readonly #said = new Set<string>();

  constructor(ctx: Context, show: Watch['onSighting'], onlyRecent: boolean) {
    this.#ctx = ctx;
    this.#show = show;
    this.#onlyRecent = onlyRecent;
  }

  async catchUp(row: LaunchRow): Promise<void> {
    const ctx = this.#ctx;
    const launch_id = row.id;
    if (this.#finished.has(launch_id)) return;
    const now = await ctx.store.now();
    if (this.#isNews(launch_id)) {
      if (row.task_id) await this.showMessages(row.task_id, row.started_at);
      this.#show({ type: 'started', launch: viewLaunch(ctx, row, now) });
    }
    await this.#showEntries(row);
    if (stateOfLaunch(ctx, row, now) === 'running') return;
    this.#finished.add(launch_id);
    this.#show({ type: 'ended', launch: viewLaunch(ctx, row, now) });
  }

  /** A message is shown when it is first seen, and again once it has been delivered. */
  async showMessages(taskId: string, until = Number.POSITIVE_INFINITY): Promise<void> {
    for (const row of await messagesOn(this.#ctx.store, taskId)) {
      if (row.sent_at > until || !this.#isNews(`${row.id} ${row.delivered_at}`)) continue;
      this.#show({ type: 'message', message: viewMessage(this.#ctx, row) });
    }
  }

  async #showEntries(row: LaunchRow): Promise<void> {
    const launch_id = row.id;
    const subject = row.task_id ?? row.plan_id ?? launch_id;
    const show = (entry: EntryView) => this.#show({ type: 'entry', launch_id, subject, entry });
    const notice = (text: string) =>
      show({ kind: 'notice', at: new Date().toISOString(), title: null, text, failed: false });
    for (let more = true; more && !this.#ctx.signal.aborted; ) {
      const position = this.#positions.get(launch_id);
      const part = await this.#ctx.call(getTranscript, {
        launch_id,
        position,
        recent: this.#onlyRecent,
      });
      // A message is delivered after its launch is recorded, and is shown before what it led to.
      if (row.task_id && part.entries.length > 0) {
        await this.showMessages(row.task_id, row.started_at);
      }
      if (part.skipped) notice('Some output is left out here.');
      part.entries.forEach(show);
      // From another machine, all that can be seen is the agent's latest activity.
      for (const text of part.unavailable ? [part.unavailable, part.launch.activity] : []) {
        if (text && this.#isNews(`${launch_id} ${text}`)) notice(text);
      }
      this.#positions.set(launch_id, part.position);
      more = part.more;
    }
  }

  #isNews(key: string): boolean {
    return this.#said.size < this.#said.add(key).size;
  }
}
