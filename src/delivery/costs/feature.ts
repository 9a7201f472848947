import { defineFeature, lazy } from '../../engine/feature.ts';

export const costs = defineFeature({
  operations: {
    get_cost: async () => (await import('./operations.ts')).getCost,
    report_usage: async () => (await import('./operations.ts')).reportUsage,
  },
  reactions: {
    'task.completed': lazy(async () => (await import('./usage.ts')).recordReportedUsage),
    'task.in_review': lazy(async () => (await import('./usage.ts')).recordReportedUsage),
    'task.usage_reported': lazy(async () => (await import('./usage.ts')).recordReportedUsage),
    'task.run_failed': lazy(async () => (await import('./usage.ts')).recordReportedUsage),
  },
});
