export const runnerSettings = {};
