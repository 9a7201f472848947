export { applyDraftFile, writeDraftFile } from './drafting.ts';
export { FINDING_KINDS, type Outcome } from './findings.ts';
export { importIssues } from './first-use.ts';
export { exportPlan, importPlan } from './operations.ts';
export { EXPORT_FORMATS, type ImportReport } from './schemas.ts';
export type { Format } from './source.ts';
