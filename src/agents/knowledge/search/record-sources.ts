import { sql } from 'kysely';
import { describeOutcome, viewDecision } from '../../../core/inbox/api.ts';
import type { EventType } from '../../../engine/events.ts';
import { groupBy } from '../../../kernel/collections.ts';
import { clip, oneLine } from '../../../kernel/text.ts';
import { fromJson } from '../../../store/json.ts';
import type { RecordKind } from '../../../store/schema/knowledge.ts';
import type { Db } from '../../../store/sql.ts';
import { digestOf, pointsOf } from '../../handoffs/api.ts';
import type { Document } from './passages.ts';

/** How one kind of record becomes a document, and how to tell that it has changed. */
export interface RecordSource {
  changedBy: EventType[];
  /** Where those events name the record: a column, or a field of their data. */
  namedIn: 'task_id' | 'session_id' | { field: string };
  all(db: Db): Promise<{ id: string }[]>;
  read(db: Db, ids: string[]): Promise<Document[]>;
}

function textOf(...parts: (string | null | undefined | false)[]): string {
  return parts.filter(Boolean).join('\n');
}

/**
 * The concatenation stops the query planner from using the index on event type, which covers every
 * note ever written, instead of the index on task.
 */
const UNINDEXED_TYPE = sql<string>`type || ''`;

const task: RecordSource = {
  changedBy: [
    'task.created',
    'task.edited',
    'task.progress',
    'task.blocked',
    'task.run_failed',
    'task.completed',
    'task.in_review',
  ],
  namedIn: 'task_id',
  all: (db) => db.selectFrom('tasks').select('id').orderBy('seq').execute(),
  async read(db, ids) {
    const tasks = await db.selectFrom('tasks').selectAll().where('id', 'in', ids).execute();
    // A task's problem is cleared when it resumes, but later searches want to find it.
    const events = await db
      .selectFrom('events')
      .select(['task_id', 'data'])
      .where('task_id', 'in', ids)
      .where(UNINDEXED_TYPE, 'in', ['task.progress', 'task.blocked', 'task.run_failed'])
      .orderBy('id')
      .execute();
    const histories = groupBy(events, (event) => event.task_id);
    return tasks.map(({ id, title, description, notes, labels, external_id }) => {
      const history = (histories.get(id) ?? []).map(({ data }) => {
        const said: { message?: string; reason?: string; problem?: { message?: string } } =
          fromJson(data);
        return said.message ?? said.reason ?? said.problem?.message;
      });
      const keywords = textOf(id.replace(/^TASK-/, ''), external_id, fromJson(labels).join(' '));
      return { ref: id, title, keywords, body: textOf(description, notes, history.join('\n')) };
    });
  },
};

const plan: RecordSource = {
  changedBy: ['plan.created', 'plan.updated', 'plan.noted'],
  namedIn: { field: 'plan_id' },
  all: (db) => db.selectFrom('plans').select('id').orderBy('created_at').execute(),
  async read(db, ids) {
    const plans = await db.selectFrom('plans').selectAll().where('id', 'in', ids).execute();
    const noted = db.selectFrom('plan_notes').selectAll().where('plan_id', 'in', ids);
    const notes = groupBy(await noted.orderBy('id').execute(), (row) => row.plan_id);
    return plans.map(({ id, title, description }) => {
      const body = textOf(
        description,
        notes
          .get(id)
          ?.map(({ note }) => note)
          .join('\n'),
      );
      return { ref: id, title, keywords: '', body };
    });
  },
};

const handoff: RecordSource = {
  changedBy: ['handoff.accepted'],
  namedIn: { field: 'handoff_id' },
  all: (db) => db.selectFrom('handoffs').select('id').orderBy('seq').execute(),
  async read(db, ids) {
    const rows = await db.selectFrom('handoffs').selectAll().where('id', 'in', ids).execute();
    return rows.map((row) => {
      const digest = digestOf(row);
      const title = `${row.agent} to ${row.next_agent}: ${clip(oneLine(row.next_action), 120)}`;
      const action = row.next_action !== digest.summary && row.next_action;
      const body = textOf(digest.summary, action, digest.notes, pointsOf(digest).join('\n'));
      return { ref: row.id, title, keywords: row.id, body };
    });
  },
};

const decision: RecordSource = {
  changedBy: ['decision.raised', 'decision.resolved'],
  namedIn: { field: 'decision_id' },
  all: (db) => db.selectFrom('decisions').select('id').orderBy('raised_at').execute(),
  async read(db, ids) {
    const rows = await db.selectFrom('decisions').selectAll().where('id', 'in', ids).execute();
    return rows.map((row) => ({
      ref: row.id,
      title: clip(oneLine(row.summary), 200),
      keywords: row.id,
      body: textOf(
        row.status === 'resolved' && describeOutcome(viewDecision(row)),
        row.summary,
        row.details,
      ),
    }));
  },
};

const report: RecordSource = {
  changedBy: ['session.incident_reported'],
  namedIn: 'session_id',
  all: (db) => db.selectFrom('incident_reports').select('session_id as id').distinct().execute(),
  async read(db, ids) {
    const stored = db.selectFrom('incident_reports').select('report').orderBy('id');
    const rows = await stored.where('session_id', 'in', ids).execute();
    const reports = rows.map((row) => fromJson(row.report));
    return [...groupBy(reports, ({ session_id }) => session_id)].map(([ref, own]) => ({
      ref,
      title: `Incident: ${clip(oneLine(own.map((one) => one.trigger_reason).join(' ')), 120)}`,
      keywords: '',
      body: textOf(
        ...own.flatMap((found) => [
          found.root_cause_analysis,
          ...found.resolution_actions,
          ...found.blocked_steps,
          ...found.recommendations,
          found.trigger_reason,
        ]),
      ),
    }));
  },
};

export const RECORD_SOURCES: Record<RecordKind, RecordSource> = {
  task,
  plan,
  handoff,
  decision,
  report,
};
