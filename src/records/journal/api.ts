export { findStaleness } from './dashboard/staleness.ts';
export { defaultBranchName, requireDefaultBranch } from './default-branch.ts';
export { markdownIn, readIn, writeIn } from './files.ts';
export {
  checkBudget,
  guardDashboard,
  runMergeDriver,
  writeWorkflow,
} from './operations/enforcement.ts';
export {
  getDashboard,
  lintLogs,
  ON_FILES,
  pruneHandoffs,
  undoMigration,
  writeDashboard,
} from './operations/tiers.ts';
export {
  contentOf,
  type Fields,
  fieldLike,
  fieldsIn,
  linesOf,
  outlineOf,
  type Section,
  sectionsIn,
  textOf,
} from './outline.ts';
export { mayChangeFiles } from './reading-calls.ts';
export { diagnoseGit, planGitRemoval, planGitSetup } from './setup.ts';
export { fillTemplate } from './templates.ts';
export type { Publication } from './views.ts';
