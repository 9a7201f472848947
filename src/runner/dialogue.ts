import {
  lastWorkerLaunch,
  markDelivered,
  type Recording,
  waitingMessages,
  wordMessages,
} from '../agents/launches/api.ts';
import type { Resumption } from '../clients/api.ts';
import { claimsSinceRevert, type Held } from '../core/tasks/api.ts';
import { composeBrief } from '../engine/briefs/compose.ts';
import type { Context } from '../engine/context.ts';
import { LIMITS } from '../kernel/limits.ts';
import type { MessageRow } from '../store/schema/launches.ts';
import type { JobRow } from '../store/schema/runner.ts';
import type { Launch } from './launch.ts';
import {
  type Circumstances,
  composeFollowUp,
  composeMessages,
  composePrompt,
  reintroduceTask,
} from './prompt.ts';

/** What one launch is to be told. */
export interface Turn {
  prompt: string;
  resume: Resumption | undefined;
  /** The id of the latest message in the prompt, or 0. */
  latestMessage: number;
  /** Call this when the agent has got the prompt. */
  onHeard(): Promise<void>;
}

/** What a job has to say to its agent, over all its launches, and the conversation to say it in. */
export class Dialogue {
  readonly #ctx: Context;
  #conversation: Resumption | undefined;
  /** What the conversation has yet to hear, besides messages. */
  #news: 'task' | 'refusal' | undefined = 'task';
  #wasHeard = false;

  private constructor(ctx: Context, conversation: Resumption | undefined) {
    this.#ctx = ctx;
    this.#conversation = conversation;
  }

  /** Work that was sent back, stopped or handed back goes on in its conversation. A failure does not. */
  static async open(ctx: Context, job: JobRow): Promise<Dialogue> {
    const last = await lastWorkerLaunch(ctx.store, job.task_id);
    const isSameAgent =
      last?.vendor === job.vendor && last.host === job.host && last.worktree === job.worktree;
    if (!isSameAgent || last.conversation === null) return new Dialogue(ctx, undefined);
    const claims = await claimsSinceRevert(ctx.store, job.task_id);
    const isSound = claims.some(({ id, state }) => id === last.claim_id && state !== 'failed');
    const conversation = { conversation: last.conversation, costUsd: last.conversation_cost_usd };
    return new Dialogue(ctx, isSound ? conversation : undefined);
  }

  noteRefusal(code: string | undefined): void {
    if (code === 'TASK_CHANGED') this.#news = 'task';
    else if (code !== 'MESSAGE_WAITING') this.#news ??= 'refusal';
  }

  async nextTurn(held: Held, circumstances: Circumstances): Promise<Turn> {
    const { task, claim } = held;
    const resume = this.#conversation;
    const opening = await this.#opening(held, circumstances);
    const messages = await waitingMessages(this.#ctx.store, task.id);
    const route = resume ? 'conversation' : 'launch';
    this.#wasHeard = false;
    return {
      prompt: opening + describe(messages),
      resume,
      latestMessage: messages.at(-1)?.id ?? 0,
      onHeard: async () => {
        if (this.#wasHeard) return;
        await markDelivered(this.#ctx, messages, { task, workerId: claim.worker_id, route });
        this.#wasHeard = true;
        this.#news = undefined;
      },
    };
  }

  /** Whether the last turn was to continue a conversation, and never got through. */
  get hasFailedToResume(): boolean {
    return this.#conversation !== undefined && !this.#wasHeard;
  }

  /** Moves on to the conversation as the launch has left it, and records that for later jobs. */
  noteEnding({ report }: Launch, recording: Recording): void {
    if (report?.wasCancelled) this.#news = 'task';
    const earlier = this.#conversation;
    const conversation = this.#wasHeard ? recording.conversation : earlier?.conversation;
    const costBefore = conversation === earlier?.conversation ? earlier?.costUsd : null;
    const costUsd = (costBefore ?? 0) + (report?.usage?.costUsd ?? 0);
    this.#conversation = conversation ? { conversation, costUsd } : undefined;
    recording.conversation = conversation ?? null;
    recording.conversationCost = costUsd;
  }

  startAfresh(recording: Recording): void {
    this.#conversation = undefined;
    recording.conversation = null;
  }

  async #opening({ task, claim }: Held, circumstances: Circumstances): Promise<string> {
    const subject = { task, claim, planId: task.plan_id, sessionId: claim.session_id };
    if (!this.#conversation || this.#news === 'task') {
      const prompt = composePrompt(await composeBrief(this.#ctx, subject), circumstances);
      return this.#conversation ? reintroduceTask(task.id) + prompt : prompt;
    }
    const refusal =
      this.#news && (await composeBrief(this.#ctx, subject, LIMITS.briefTokens, ['failure']));
    return composeFollowUp(task.id, refusal);
  }
}

function describe(messages: MessageRow[]): string {
  return messages.length > 0 ? composeMessages(wordMessages(messages)) : '';
}
