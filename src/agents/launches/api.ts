export { takeMailOf } from './delivery.ts';
export { type Sighting, watchAgents } from './following.ts';
export { hasMail } from './mail-flags.ts';
export { markDelivered, waitingMessages, wordMessages } from './messages.ts';
export { type Recording, recordLaunch } from './recording.ts';
export { lastWorkerLaunch, launchesOfRun, readOrders } from './records.ts';
export { listMessages, type MessageView, tellAgent } from './steering.ts';
export { blockStoppedTask, stopAgent, stoppedAgent, wasStopped } from './stopping.ts';
export type { TranscriptEntry } from './transcript-files.ts';
export {
  type EntryView,
  getTranscript,
  type LaunchView,
  launchView,
  listLaunches,
  viewLaunch,
} from './watching.ts';
