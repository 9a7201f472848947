import { lazy } from '../../engine/feature.ts';

/** Every start wires this in, and few call it. */
export const importIssues = lazy(async () => (await import('./issues.ts')).importIssues);
