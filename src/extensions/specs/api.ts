export type { Findings, Result } from './conformance/findings.ts';
export { formatLocation } from './formats/document.ts';
export {
  diffSpec,
  listSpecs,
  listSpecVersions,
  lockSpec,
  removeSpec,
  restoreSpec,
  unlockSpec,
} from './operations/manage.ts';
export { getSpec } from './operations/read.ts';
export { registerSpec } from './operations/register.ts';
export { checkSpecs, validateAgainstSpec } from './operations/validate.ts';
export type { SpecView } from './views.ts';
