export { checkCommands } from './check-commands.ts';
export { CLIENT_NAMES } from './client.ts';
export { loadAcp, loadDoctor, loadInit, loadPreflight, loadUninstall } from './first-use.ts';
export {
  type Conversation,
  type ConversationTerms,
  hasSpoken,
  OutputReader,
  type Resumption,
  type RunReport,
  type Usage,
} from './headless.ts';
export { takeAnnouncement } from './hooks/announcements.ts';
export { HOOK_TIMEOUT } from './hooks/event.ts';
export { handleHook } from './hooks/handle.ts';
export { requireClient } from './index.ts';
export { type Outage, outageInError, outageInOutput } from './outages.ts';
export { type AdvisedSetting, missingAdvisedSettings } from './setup/advised-settings.ts';
export type { InitOptions, InitReport } from './setup/init.ts';
export type { SetupReport } from './setup/report.ts';
