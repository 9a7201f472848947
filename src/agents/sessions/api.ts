export { attribute } from './attribution.ts';
export { briefSession } from './brief.ts';
export { actAsSession, callersOpenSession, callersSession } from './calls.ts';
export { COUNTERS } from './counters.ts';
export { endSession } from './ending.ts';
export { type SessionFacts, sessionFacts, summariseSession } from './facts.ts';
export { countFileUse, extendBundle, type FileUse, filesToRead } from './file-use.ts';
export {
  countToolUse,
  endClientSession,
  ensureClientSession,
  findClientSession,
  startClientSession,
} from './hooks.ts';
export { incidentReportsOf } from './incidents.ts';
export {
  blockersIn,
  type Field,
  filesOthersFound,
  groupBlockers,
  lessonLookups,
} from './lessons.ts';
export { sessionForClaim } from './lifecycle.ts';
export { closeOrphanedSessions } from './liveness.ts';
export {
  finishSession,
  getSession,
  listDifficultyProfiles,
  listIncidentReports,
  listSessions,
  selectSessions,
  startSession,
} from './operations.ts';
export { findProfile } from './profiles.ts';
export {
  accountOf,
  claimsOf,
  findSession,
  heldClaimsOf,
  patchSession,
  requireSession,
} from './records.ts';
export { type Figures, getStats, type StatsRow } from './stats.ts';
