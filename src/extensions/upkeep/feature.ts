import { defineFeature } from '../../engine/feature.ts';
import { assertStillCosmetic, fastTrackTask, judgeFastTrack } from './fast-track/operation.ts';
import { followGate, queueDueMaintenance, runMaintenance, startUngated } from './maintenance.ts';
import { applyAnswerOnCheck, followUpChecks } from './validation.ts';

export const upkeep = defineFeature({
  operations: [judgeFastTrack, fastTrackTask, runMaintenance],
  chores: [queueDueMaintenance],
  reactions: { 'checks.finished': followUpChecks, 'decision.resolved': applyAnswerOnCheck },
  effects: {
    'gate.approved': followGate,
    'gate.reopened': followGate,
    'worker.registered': startUngated,
  },
  guardCompletion: assertStillCosmetic,
});
