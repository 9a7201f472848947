export { isAheadOfTime, mayRunAheadOfTime } from './ahead.ts';
export { runCheckCommand } from './command.ts';
export { flakyCheckView, listFlakyChecks } from './flakiness.ts';
export { failingTestsIn } from './hidden-tests.ts';
export { wholeOutputOf } from './logs.ts';
export { triggerValidation } from './operations.ts';
export {
  isFaultOfCommit,
  OwnCheckout,
  type OwnCheckRequest,
  removeAbandonedCheckouts,
  withOwnCheckout,
} from './own-checkout.ts';
export { withWorktreePool, worktreePoolOf } from './pooling.ts';
export {
  closeRun,
  findRun,
  isUnfinished,
  latestRunOf,
  markCollected,
  openRun,
  type RunOutcome,
  recordRefusal,
  runsOnContent,
  selectLatestRun,
  selectRun,
} from './records.ts';
export type { TestCounts, TestOutcome } from './reports/report.ts';
export { awaitRun, checksInterrupted, executeRun, finishRun, runChecks } from './running.ts';
export { assertChecksExist, checksFor, configuredChecks } from './selection.ts';
export { countsOf, testFilesOf, testsOf } from './tests.ts';
export {
  type CheckRunView,
  checkRunView,
  describeFailure,
  failureOutput,
  verdictOf,
  viewCheckRun,
  wholeOutputAdvice,
} from './views.ts';
