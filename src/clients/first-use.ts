// Few calls need these, so they load on first use.
export const loadAcp = () => import('./acp/conversation.ts');
export const loadInit = () => import('./setup/init.ts');
export const loadUninstall = () => import('./setup/uninstall.ts');
export const loadDoctor = () => import('./doctor/index.ts');
export const loadPreflight = () => import('./preflight/index.ts');
