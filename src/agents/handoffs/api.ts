export { handoffsForBrief } from './brief-sections.ts';
export { type Digest, digestOf, pointsOf } from './digest.ts';
export { getHandoff, listHandoffs, submitHandoff } from './operations.ts';
export { findHandoffs, handoffsMatching, requireHandoff } from './records.ts';
export { validateHandoff } from './validation.ts';
export { HANDOFF_ATTEMPTS, type HandoffVerdict } from './verdict.ts';

// Validating a handoff needs the YAML and Markdown parsers, so these load on first use.
export const loadAccepting = () => import('./accepting.ts');
export const loadShortForm = () => import('./short-form.ts');
export const loadHandoffValidation = () => import('./validation.ts');
export const loadHandoffReport = () => import('./report.ts');
