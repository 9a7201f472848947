export { handoffsForBrief } from './brief-sections.ts';
export { type Digest, digestOf, pointsOf } from './digest.ts';
export {
  loadAccepting,
  loadHandoffReport,
  loadHandoffValidation,
  loadShortForm,
} from './first-use.ts';
export { getHandoff, listHandoffs, submitHandoff } from './operations.ts';
export { findHandoffs, handoffsMatching, requireHandoff } from './records.ts';
export { validateHandoff } from './validation.ts';
export { HANDOFF_ATTEMPTS, type HandoffVerdict } from './verdict.ts';
