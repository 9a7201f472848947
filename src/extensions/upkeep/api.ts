export { fastTrackTask, judgeFastTrack } from './fast-track/operation.ts';
export { runMaintenance } from './maintenance.ts';
