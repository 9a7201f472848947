import { defineFeature, lazy } from '../../engine/feature.ts';
import { isWaiting, messageSections, messagesOn, waitingMessages } from './messages.ts';
import { claimsWithMail, mailbox } from './waiting.ts';

const alertHooks = lazy(async () => (await import('./delivery.ts')).alertHooks);
const deliverWithReply = lazy(async () => (await import('./delivery.ts')).deliverWithReply);
const takeMail = lazy(async () => (await import('./delivery.ts')).takeMail);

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
      due: claimsWithMail,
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
  async judgeSubmission(ctx, { task, claim }) {
    if ((await waitingMessages(ctx.store, task.id)).length === 0) return {};
    const words = claim.holder === 'runner' ? '' : await takeMail(ctx, claim, 'call');
    const advice = 'A message came before the work was accepted. Act on it, and finish again.';
    const problem = { code: 'MESSAGE_WAITING', message: `${advice}\n${words}`.trimEnd() };
    return { refusal: { problem, costsAttempt: false } };
  },
  async briefSections(ctx, subject) {
    const messages = subject.task ? await messagesOn(ctx.store, subject.task.id) : [];
    if (messages.some(isWaiting)) mailbox(ctx.caller).mayHaveMail = true;
    return messageSections(messages, subject);
  },
});
