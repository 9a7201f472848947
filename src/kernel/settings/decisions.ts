export const decisionsSettings = {};
