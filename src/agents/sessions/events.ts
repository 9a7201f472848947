import type { EndCause, SessionOrigin, SessionState } from '../../store/schema/sessions.ts';

declare module '../../engine/events.ts' {
  /** The session in question is the event's own. One that is resumed will end a second time. */
  interface EventData {
    'session.started': { agent_type: string; origin: SessionOrigin };
    'session.resumed': { after: EndCause | null };
    'session.incident_reported': { trigger_reason: string };
    'session.ended': { state: Exclude<SessionState, 'open'>; cause: EndCause };
  }
}
