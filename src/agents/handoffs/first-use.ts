// Validating a handoff needs the YAML and Markdown parsers, so these load on first use.
export const loadAccepting = () => import('./accepting.ts');
export const loadShortForm = () => import('./short-form.ts');
export const loadHandoffValidation = () => import('./validation.ts');
export const loadHandoffReport = () => import('./report.ts');
