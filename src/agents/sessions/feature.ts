import { defineFeature, lazy } from '../../engine/feature.ts';
import { callLookups, countThisCall, trackCall } from './calls.ts';
import { selectSetbacks } from './incidents.ts';
import { closeSilentSessions, endOwnSessions, renewOwnSessions } from './liveness.ts';
import { sessionReactions } from './reactions.ts';
import { selectSession } from './records.ts';

export const sessions = defineFeature({
  operations: {
    start_session: async () => (await import('./operations.ts')).startSession,
    end_session: async () => (await import('./operations.ts')).finishSession,
    get_session: async () => (await import('./operations.ts')).getSession,
    list_sessions: async () => (await import('./operations.ts')).listSessions,
    list_incident_reports: async () => (await import('./operations.ts')).listIncidentReports,
    list_difficulty_profiles: async () => (await import('./operations.ts')).listDifficultyProfiles,
    get_stats: async () => (await import('./stats.ts')).getStats,
  },
  chores: [closeSilentSessions],
  lookups: {
    call: callLookups,
    claim: ({ sessionId }) => (sessionId === null ? [] : [selectSession.lookup({ id: sessionId })]),
    completion: ({ session_id }) => [selectSetbacks.lookup({ sessionId: session_id })],
  },
  reactions: sessionReactions,
  effects: { 'plan.archived': lazy(async () => (await import('./profiles.ts')).publishProfile) },
  async aroundCall(ctx, call, next) {
    await renewOwnSessions(ctx);
    return trackCall(ctx, call, next);
  },
  beforeCommit: countThisCall,
  onTick: renewOwnSessions,
  onDisconnect: endOwnSessions,
});
