import { posix } from 'node:path';
import { unique } from '../kernel/collections.ts';
import { isDraft } from '../kernel/files.ts';

/** Where Baton writes in a worktree. These never count as a task's change. */
export const OWN_PATHS = {
  sessionLogs: '.agents/sessions/',
  branchHandoffs: '.agents/handoffs/',
  memories: '.agents/memories/',
  archive: '.agents/archive/',
  dashboard: '.agents/HANDOFF.md',
  status: 'docs/STATUS.md',
  statusArchives: 'docs/archive/STATUS_ARCHIVE_',
  assessment: 'docs/ASSESSMENT.md',
  gapAnalysis: 'docs/GAP_ANALYSIS.md',
  techDebt: 'docs/TECH_DEBT.md',
  enhancementPlan: 'docs/ENHANCEMENT_PLAN.md',
} as const;

const PREFIXES = Object.values(OWN_PATHS);

export function isOwnFile(path: string): boolean {
  return isDraft(path) || PREFIXES.some((prefix) => path.startsWith(prefix));
}

/** The folders in which Baton's own files lie beside the project's. */
export const MIXED_FOLDERS = unique(PREFIXES.map((prefix) => `${posix.dirname(prefix)}/`));
