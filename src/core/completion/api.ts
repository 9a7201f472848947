export { approveHeldWork, pendingFollowUps } from './acceptance.ts';
export { finishUnclaimed } from './direct.ts';
export { ensureFixTask, fixTasksFor, openFixTask } from './fix-tasks.ts';
export { completeTask, markDone, waiveCheck } from './operations.ts';
export { type CompletionResult, presentOutcome } from './outcome.ts';
export { evidenceOfSelfReport, NON_CODING_TYPES, planChecks, reportFields } from './report.ts';
export { type LastWords, submitForAgent } from './unattended.ts';
