export { getRollback, listRollbacks } from './operations/read.ts';
export { reportHealth } from './operations/report.ts';
export { requestRollback } from './operations/request.ts';
export { updateRollback } from './operations/update.ts';
export type { StageView } from './stages.ts';
export { describeState, type RollbackRecord } from './views.ts';
