export { answerDecision, approveDecision, rejectDecision } from './answering.ts';
export { getDecision, type InboxItem, listDecisions } from './inbox.ts';
export { type Asker, prepareToAsk, resumeIfAnswered, waitForAnswer } from './waiting.ts';
