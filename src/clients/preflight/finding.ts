import type { SetupFinding } from '../../repo/setup/changes.ts';

export type PreflightFinding = SetupFinding & {
  /** No agent could get work landed, or what landed would be unchecked. A red check is not this. */
  stopsRun?: true;
};
