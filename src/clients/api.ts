export { CLIENT_NAMES } from './client.ts';
export { loadDoctor, loadInit, loadUninstall } from './first-use.ts';
export { OutputReader, type RunReport } from './headless.ts';
export { takeAnnouncement } from './hooks/announcements.ts';
export { HOOK_TIMEOUT } from './hooks/event.ts';
export { handleHook } from './hooks/handle.ts';
export { requireClient } from './index.ts';
export type { InitOptions, InitReport } from './setup/init.ts';
export type { SetupReport } from './setup/report.ts';
