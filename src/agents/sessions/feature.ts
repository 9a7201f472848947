import { defineFeature } from '../../engine/feature.ts';
import { countThisCall, trackCall } from './calls.ts';
import { closeSilentSessions, endOwnSessions, renewOwnSessions } from './liveness.ts';
import {
  finishSession,
  getSession,
  listDifficultyProfiles,
  listIncidentReports,
  listSessions,
  startSession,
} from './operations.ts';
import { publishProfile } from './profiles.ts';
import { sessionReactions } from './reactions.ts';
import { getStats } from './stats.ts';

export const sessions = defineFeature({
  operations: [
    startSession,
    finishSession,
    getSession,
    listSessions,
    listIncidentReports,
    listDifficultyProfiles,
    getStats,
  ],
  chores: [closeSilentSessions],
  reactions: sessionReactions,
  effects: { 'plan.archived': publishProfile },
  async aroundCall(ctx, call, next) {
    await renewOwnSessions(ctx);
    return trackCall(ctx, call, next);
  },
  beforeCommit: countThisCall,
  onTick: renewOwnSessions,
  onDisconnect: endOwnSessions,
});
