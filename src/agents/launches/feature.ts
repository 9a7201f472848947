import { defineFeature, lazy } from '../../engine/feature.ts';
import { refused } from '../../kernel/errors.ts';
import {
  isWaiting,
  messageSections,
  messagesOn,
  selectMessages,
  waitingMessages,
} from './messages.ts';
import { claimIdsWithMail, mailbox } from './waiting.ts';

const alertHooks = lazy(async () => (await import('./delivery.ts')).alertHooks);
const deliverWithReply = lazy(async () => (await import('./delivery.ts')).deliverWithReply);
const objectToCompletion = lazy(async () => (await import('./delivery.ts')).objectToCompletion);

/** Launched agents and their transcripts, and what people say to agents at work. */
export const launches = defineFeature({
  operations: {
    list_launches: async () => (await import('./watching.ts')).listLaunches,
    get_transcript: async () => (await import('./watching.ts')).getTranscript,
    list_messages: async () => (await import('./steering.ts')).listMessages,
    tell_agent: async () => (await import('./steering.ts')).tellAgent,
    stop_agent: async () => (await import('./stopping.ts')).stopAgentOperation,
  },
  chores: [
    {
      // Due for as long as a message waits. That is how calls learn of it at no query of their own.
      due: claimIdsWithMail,
      run(ctx) {
        mailbox(ctx.caller).mayHaveMail = true;
        return alertHooks(ctx);
      },
    },
  ],
  async aroundCall(ctx, call, next) {
    try {
      return await next();
    } finally {
      const box = mailbox(ctx.caller);
      if (box.mayHaveMail) {
        box.mayHaveMail = false;
        await ctx.attempt('Delivering a message', () => deliverWithReply(ctx, call));
      }
    }
  },
  async guardCompletion(ctx, { claim }) {
    if (!mailbox(ctx.caller).mayHaveMail || claim.holder === 'runner') return;
    const problem = await objectToCompletion(ctx, claim);
    if (problem) throw refused(problem.code, problem.message, { task_id: claim.task_id });
  },
  // A message may also come while the checks run.
  async judgeSubmission(ctx, { claim }) {
    if ((await waitingMessages(ctx.store, claim.task_id)).length === 0) return {};
    const problem = await objectToCompletion(ctx, claim);
    return problem ? { refusal: { problem, costsAttempt: false } } : {};
  },
  lookups: {
    brief: (_ctx, { task }) => (task ? [selectMessages.lookup({ taskId: task.id })] : []),
  },
  async briefSections(ctx, subject, reader) {
    const messages = subject.task ? await messagesOn(reader, subject.task.id) : [];
    if (messages.some(isWaiting)) mailbox(ctx.caller).mayHaveMail = true;
    return messageSections(messages, subject);
  },
});
