export const journalSettings = {};
