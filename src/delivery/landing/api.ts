export { acceptanceTestsFor, overlayOfAcceptance } from './acceptance.ts';
export { taskBranchFor } from './branch-names.ts';
export { cleanWorktrees } from './cleaning.ts';
export {
  asPassenger,
  type Delivery,
  gatherDeliveries,
  unlandedPredecessors,
} from './deliveries.ts';
export { rememberBranch } from './destinations.ts';
export { checkBatchAhead } from './early-check.ts';
export { followedBranch, followGit, refOf } from './following.ts';
export { landedSubmissions, listCommits, uncheckedCommits } from './history.ts';
export { approvePush, Hook } from './hooks.ts';
export { IntegrationBranch } from './integration.ts';
export { adoptJob, insertJob, isInThisClone, jobsOn, openJobs, patchJob } from './jobs.ts';
export { Lander } from './lander.ts';
export { adviseOnMerge } from './merge-advice.ts';
export { differenceFrom, filesWithConflictMarkers, merge, replay } from './merging.ts';
export { branchNotices } from './notices.ts';
export { cleanUp, integrationFields, landWork } from './operations.ts';
export { findLanding, knownBranches, removedLandings } from './records.ts';
export { Remote } from './remote.ts';
export { originalOf, type Repair, repairOf, repairsOf } from './repairs.ts';
export { type RevertResult, revertWork } from './reverts/operation.ts';
export { startOfRevert } from './reverts/revert-tasks.ts';
export { boardingOrder } from './train.ts';
export type { UpstreamTip } from './upstream/merge.ts';
export {
  type BranchNotices,
  branchNoticesView,
  describeFollowed,
  type Followed,
  hasLanded,
  type Landing,
  type Leftover,
  type MergeAdvice,
} from './views.ts';
