import { batches } from '../kernel/collections.ts';
import { toJson } from '../store/json.ts';
import type { EventsTable } from '../store/schema/core.ts';
import type { ClaimRow, TaskRow } from '../store/schema/queue.ts';
import { compiled } from '../store/sql.ts';
import type { Transaction } from '../store/store.ts';

/** Each event type with its data. A feature declares its own by augmenting this interface. */
// biome-ignore lint/suspicious/noEmptyInterface: only an interface can be augmented.
export interface EventData {}

export type EventType = keyof EventData;

export interface EventDraft<Type extends EventType = EventType> {
  type: Type;
  data: EventData[Type];
  /** The task as the change leaves it. Handlers get the row; the log keeps its id. */
  task?: TaskRow | undefined;
  /** The claim that the change has ended, for handlers only. */
  claim?: ClaimRow | undefined;
  /** Default: the session of the call. */
  sessionId?: string | null | undefined;
  /** Default: the caller. */
  actor?: string | undefined;
}

export interface DomainEvent<Type extends EventType = EventType> extends EventDraft<Type> {
  at: number;
  sessionId: string | null;
  actor: string;
}

export type EventHandlers<Scope> = {
  [Type in EventType]?: (scope: Scope, event: DomainEvent<Type>) => Promise<void>;
};

export function handlerFor<Scope, Type extends EventType>(
  handlers: EventHandlers<Scope> | undefined,
  event: DomainEvent<Type>,
): ((scope: Scope, event: DomainEvent<Type>) => Promise<void>) | undefined {
  return handlers?.[event.type];
}

type EventRow = Omit<EventsTable, 'id'>;

const insertOne = compiled((db, { at, type, task_id, session_id, actor, data }: EventRow) =>
  db.insertInto('events').values({ at, type, task_id, session_id, actor, data }),
);

export async function appendEvents(tx: Transaction, events: readonly DomainEvent[]): Promise<void> {
  for (const batch of batches(events)) {
    const rows = batch.map(toRow);
    if (rows.length === 1 && rows[0]) await insertOne.send(tx, rows[0]);
    else await tx.db.insertInto('events').values(rows).execute();
  }
}

function toRow({ at, type, task, sessionId, actor, data }: DomainEvent): EventRow {
  return {
    at,
    type,
    task_id: task?.id ?? null,
    session_id: sessionId,
    actor,
    data: toJson({ ...data }),
  };
}
