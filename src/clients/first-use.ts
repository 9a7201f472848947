// Only one command each needs these, so they load on first use.
export const loadInit = () => import('./setup/init.ts');
export const loadUninstall = () => import('./setup/uninstall.ts');
export const loadDoctor = () => import('./doctor/index.ts');
export const loadPreflight = () => import('./preflight/index.ts');
