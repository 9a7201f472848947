import { defineFeature, lazy } from '../../engine/feature.ts';
import { silentRuns } from './records.ts';

export const runs = defineFeature({
  operations: {
    start_run: async () => (await import('./operations/start.ts')).startRun,
    get_run_choices: async () => (await import('./operations/start.ts')).getRunChoices,
    list_runs: async () => (await import('./operations/read.ts')).listRuns,
    get_run: async () => (await import('./operations/read.ts')).getRun,
    pause_run: async () => (await import('./operations/control.ts')).pauseRun,
    resume_run: async () => (await import('./operations/control.ts')).resumeRun,
    change_run: async () => (await import('./operations/control.ts')).changeRun,
    stop_run: async () => (await import('./operations/control.ts')).stopRun,
  },
  chores: [
    { due: silentRuns, run: lazy(async () => (await import('./deaths.ts')).announceDeaths) },
  ],
});
