import { defineFeature } from '../../engine/feature.ts';
import { completeTask, markDone, waiveCheck } from './operations.ts';
import { leaveVerifying } from './verification.ts';

export const completion = defineFeature({
  operations: [completeTask, markDone, waiveCheck],
  reactions: { 'checks.finished': leaveVerifying },
});
