export { detachRun, ORDER_FLAG, type OrderOutcome, type RunOrder } from './detaching.ts';
export { goal as goalField } from './fields.ts';
export {
  type Heartbeat,
  openRun,
  type RunLine,
  readHeldRun,
  recordHeartbeat,
  takeOverRun,
} from './holding.ts';
export { changeRun, pauseRun, resumeRun, stopRun } from './operations/control.ts';
export { getRun, listRuns } from './operations/read.ts';
export { progressOf, type RunProgress } from './progress.ts';
export { isRunId, LONGEST_SILENCE } from './records.ts';
export type { RunView } from './views.ts';
