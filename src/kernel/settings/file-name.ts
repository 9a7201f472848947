export const SETTINGS_FILE = 'baton.yaml';
