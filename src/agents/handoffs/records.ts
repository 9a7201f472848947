import { missing } from '../../kernel/errors.ts';
import { numberedId } from '../../kernel/ids.ts';
import { head, slugify } from '../../kernel/text.ts';
import type { HandoffRow, HandoffStatus } from '../../store/schema/handoffs.ts';
import type { Reader } from '../../store/sql.ts';

declare module '../../engine/events.ts' {
  interface EventData {
    'handoff.accepted': {
      handoff_id: string;
      agent: string;
      next_agent: string;
      status: HandoffStatus;
      phase: string;
    };
    'handoff.rejected': { agent: string | null; attempt: number; errors: number };
  }
}

export const HANDOFF_PREFIX = 'HND';

export interface HandoffFilter {
  taskId?: string | undefined;
  planId?: string | undefined;
  sessionId?: string | undefined;
  /** Only handoffs that arrived before the one with this `seq`. */
  before?: number | undefined;
}

export function handoffsMatching(reader: Reader, filter: HandoffFilter) {
  const { taskId, planId, sessionId, before } = filter;
  let query = reader.db.selectFrom('handoffs');
  if (taskId !== undefined) query = query.where('task_id', '=', taskId);
  if (planId !== undefined) query = query.where('plan_id', '=', planId);
  if (sessionId !== undefined) query = query.where('session_id', '=', sessionId);
  return before === undefined ? query : query.where('seq', '<', before);
}

/** Newest first. */
export function findHandoffs(reader: Reader, filter: HandoffFilter, limit: number) {
  return handoffsMatching(reader, filter).selectAll().orderBy('seq', 'desc').limit(limit).execute();
}

/** Finds a handoff as people name it: `HND-007`, `hnd-7` or `7`. */
export async function requireHandoff(reader: Reader, given: string): Promise<HandoffRow> {
  const number = /^(?:hnd-?)?(\d{1,9})$/i.exec(given)?.[1];
  const id = number === undefined ? given : numberedId(HANDOFF_PREFIX, Number(number));
  const query = reader.db.selectFrom('handoffs').selectAll().where('id', '=', id);
  const handoff = await query.executeTakeFirst();
  if (handoff) return handoff;
  const message = `handoff_id: there is no handoff "${given}". See \`baton handoff list\`.`;
  throw missing('HANDOFF_NOT_FOUND', message, { field: 'handoff_id' });
}

/** `QA Engineer` and `qa-engineer` are one agent. */
export function agentKey(name: string): string {
  return slugify(name, 100) || head(name, 100);
}
