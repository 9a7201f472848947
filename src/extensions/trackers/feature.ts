import { defineFeature } from '../../engine/feature.ts';

export const trackers = defineFeature({
  operations: {
    import_plan: async () => (await import('./operations.ts')).importPlan,
    export_plan: async () => (await import('./operations.ts')).exportPlan,
  },
});
