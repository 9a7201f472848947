import type { EndCause, SessionOrigin, SessionState } from '../../store/schema/sessions.ts';

declare module '../../engine/events.ts' {
  /** The event's own session is the one meant. A session that is resumed emits its ending again. */
  interface EventData {
    'session.started': { agent_type: string; origin: SessionOrigin };
    'session.resumed': { after: EndCause | null };
    'session.incident_reported': { trigger_reason: string };
    'session.ended': { state: Exclude<SessionState, 'open'>; cause: EndCause };
  }
}
