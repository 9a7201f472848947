export { Board, type RunEvent, type Seat } from './board.ts';
export { previewRun, type RunPreview } from './preview.ts';
export { runRequest } from './request.ts';
export { runTasks } from './run.ts';
export type { RunSummary } from './summary.ts';
