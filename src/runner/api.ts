export { Board, type RunEvent, type Seat } from './board.ts';
export type { RunOptions } from './preparation.ts';
export { previewRun, type RunPreview } from './preview.ts';
export { type RunRequest, runRequest } from './request.ts';
export { runTasks } from './run.ts';
export type { RunSummary } from './summary.ts';
