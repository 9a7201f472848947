import { defineFeature } from '../../../engine/feature.ts';

export const plans = defineFeature({
  operations: {
    create_plan: async () => (await import('./operations.ts')).createPlan,
    get_plan: async () => (await import('./operations.ts')).getPlan,
    list_plans: async () => (await import('./operations.ts')).listPlans,
    update_plan: async () => (await import('./operations.ts')).updatePlan,
    archive_plan: async () => (await import('./operations.ts')).archivePlan,
    reopen_plan: async () => (await import('./operations.ts')).reopenPlan,
  },
});
