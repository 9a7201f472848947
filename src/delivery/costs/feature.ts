import { defineFeature } from '../../engine/feature.ts';
import { getCost, reportUsage } from './operations.ts';
import { recordReportedUsage } from './usage.ts';

export const costs = defineFeature({
  operations: [getCost, reportUsage],
  reactions: { 'task.completed': recordReportedUsage, 'task.run_failed': recordReportedUsage },
});
