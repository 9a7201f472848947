export { placeAcceptanceTests } from './acceptance-files.ts';
export {
  acceptanceTestsByTask,
  acceptanceTestsOf,
  assertMayReadHiddenTests,
  assertPerson,
  isPerson,
} from './acceptance-tests.ts';
export {
  type ClaimBaseline,
  claimByName,
  type Held,
  moveClaim,
  readClaimBaseline,
  startClaim,
} from './claiming.ts';
export {
  claimsHeldIn,
  claimsOn,
  claimsSinceRevert,
  findClaim,
  forgetClaim,
  heldClaims,
  IS_HELD,
  lockClaim,
  patchClaim,
  rememberClaim,
  selectClaim,
} from './claims.ts';
export { createTasks, gateName, reserveTaskIds, type TaskDraft, titleFrom } from './create.ts';
export { changeTask, type TaskChanges } from './edit.ts';
export {
  byHolder,
  completeApproved,
  completeClaim,
  handBack,
  holdForReview,
  spendAttempt,
} from './endings.ts';
export { enqueue } from './enqueue.ts';
export {
  type AcceptanceTest,
  claimArguments,
  type NewTask,
  newTask,
  problem,
  taskFields,
  usage,
} from './fields.ts';
export {
  addLinks,
  loadNeeds,
  prerequisitesOf,
  recountWaits,
  relink,
  removeLinks,
  setGateMet,
} from './links.ts';
export {
  countTasks,
  selectTasks,
  summariseTasks,
  type TaskFilter,
  tallyLandings,
  tallyTasks,
} from './listing.ts';
export { checkoutLookups, completionLookups, lockLookups, taskLookups } from './lookups.ts';
export { cannotBecome, moveTask } from './moving.ts';
export { dequeueTask } from './operations/dequeue.ts';
export { editTask, enqueueTask } from './operations/enqueue.ts';
export { getTask, listTasks, type TaskDetail } from './operations/read.ts';
export { logProgress, retryTask, updateTaskStatus } from './operations/status.ts';
export {
  type ClaimHints,
  findCallersClaim,
  findHeld,
  isRestorable,
  lockHeld,
  notClaimed,
  restoreClaim,
  secureClaim,
} from './ownership.ts';
export { routesOnOffer } from './picking.ts';
export { approveDraft, callersDraft, decisionOnDraft, setPlannerWorktree } from './plans/drafts.ts';
export {
  archivePlan,
  createPlan,
  getPlan,
  listPlans,
  type PlanView,
  reopenPlan,
  updatePlan,
  viewPlan,
} from './plans/operations.ts';
export {
  addPlanNote,
  changePlan,
  insertPlan,
  latestPlanNotes,
  requirePlan,
  setPlanArchived,
} from './plans/records.ts';
export { openSteps, requireStep, stepIds, stepsFrom, viewStep } from './plans/steps.ts';
export { predecessorsOf } from './predecessors.ts';
export {
  levelOf,
  type ProofLevel,
  type ProofView,
  proofLevel,
  proofView,
  viewProof,
} from './proof-view.ts';
export { readinessOf, whyNotClaimable } from './readiness.ts';
export { handBackUnlessVerifying, releaseClaim, reportFailure } from './releasing.ts';
export { archiveOldWork } from './retention.ts';
export { dependentsOf, type Reversal, recallTask, revertTask } from './reverting.ts';
export {
  ATTEMPTS_PER_RUN,
  describeRoute,
  IDLE_LIMIT,
  OPEN_ROUTE,
  PRIORITIES,
  type Priority,
  priorityAt,
  RUNS_PER_TASK,
  rankOf,
  workerSuits,
} from './rules.ts';
export { findOverlap, heldScopes, NO_SCOPE } from './scopes.ts';
export {
  countProven,
  findSubmission,
  recordSubmission,
  selectSubmission,
  storeSubmission,
  submissionsOf,
} from './submissions.ts';
export { findTask, findTasks, lockTask, patchTask, requireTask, selectTask } from './tasks.ts';
export {
  blockTask,
  cancelTask,
  escalateTask,
  importStatus,
  markLanded,
  markUnlanded,
  requeueTask,
  saveHeldWork,
  type WorkByClaim,
} from './transitions.ts';
export {
  claimView,
  evidence,
  type ListedTask,
  stateOf,
  summariseTask,
  type TaskSummary,
  taskState,
  taskStatus,
  taskSummary,
  viewClaim,
} from './views.ts';
export {
  allowsCredentials,
  CREDENTIALS_WAIVER,
  passingOnStatus,
  previewWork,
  reachableWorktree,
  saveWork,
  trySavingWork,
  workRef,
} from './work.ts';
export { baseOfWork } from './work-base.ts';
export { describeWorker, presentWorkers, recordWorker } from './workers.ts';
