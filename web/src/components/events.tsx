import { Link } from 'wouter';
import { pathTo } from '../address.ts';
import type { Result } from '../api/client.ts';
import { inWords } from '../format.ts';
import type { Look } from './badge.tsx';
import { Icon } from './icon.tsx';
import { TaskLink } from './links.tsx';
import { STANDINGS } from './standing.tsx';
import { Relative } from './time.tsx';

type Event = Result<'list_events'>['events'][number] & { title?: string | null };

const LOOKS: Record<string, Look> = {
  'task.created': { label: 'Added', tone: 'neutral', icon: 'plus' },
  'task.claimed': { label: 'Claimed', tone: 'violet', icon: 'running' },
  'task.verifying': { label: 'Checks started', tone: 'violet', icon: 'shield' },
  'task.progress': { label: 'Note', tone: 'neutral', icon: 'word' },
  'task.refused': { label: 'Completion refused', tone: 'red', icon: 'failed' },
  'task.run_failed': { label: 'Run failed', tone: 'red', icon: 'failed' },
  'task.blocked': { label: 'Blocked', tone: 'red', icon: 'blocked' },
  'task.abandoned': { label: 'Given up', tone: 'red', icon: 'failed' },
  'task.cancelled': STANDINGS.cancelled,
  'task.escalated': { label: 'Escalated', tone: 'orange', icon: 'question' },
  'task.in_review': { ...STANDINGS.in_review, label: 'Held for review' },
  'task.requeued': { label: 'Queued again', tone: 'blue', icon: 'undo' },
  'task.handed_back': { label: 'Handed back', tone: 'blue', icon: 'undo' },
  'task.landed': { label: 'Landed', tone: 'green', icon: 'merge' },
  'task.shipped': { label: 'Shipped', tone: 'green', icon: 'merge' },
  'task.reverted': { label: 'Reverted', tone: 'amber', icon: 'undo' },
  'rollback.started': { label: 'Rollback started', tone: 'red', icon: 'undo' },
  'rollback.ended': { label: 'Rollback ended', tone: 'amber', icon: 'undo' },
  'decision.raised': { label: 'Asked', tone: 'orange', icon: 'question' },
  'decision.resolved': { label: 'Answered', tone: 'blue', icon: 'check' },
};

function lookOf({ type, data }: Event): Look {
  if (type === 'task.completed') {
    const { evidence } = data;
    return STANDINGS[evidence === 'verified' || evidence === 'reported' ? evidence : 'none'];
  }
  if (type === 'task.run_failed' && data.cause === 'lapsed') {
    return { label: 'Worker went silent', tone: 'amber', icon: 'bolt' };
  }
  return LOOKS[type] ?? { label: inWords(type.replace(/^task\./, '')), tone: 'neutral' };
}

function detailOf({ type, data }: Event): string | undefined {
  const { problem } = data;
  const cause = typeof problem === 'object' && problem && 'message' in problem && problem.message;
  const answer = [data.option, data.answer].filter(Boolean).join(': ');
  const candidates = [
    type === 'decision.resolved' && answer,
    type === 'task.landed' && `in ${String(data.commit).slice(0, 10)}`,
    type === 'rollback.started' &&
      `From ${data.from_version} to ${data.to_version ?? 'an earlier version'}`,
    type === 'rollback.ended' && (data.failure ?? inWords(String(data.status))),
    type === 'checks.finished' && data.state,
    ...[data.reason, data.message, data.note, data.summary, cause],
  ];
  return candidates.find((text) => typeof text === 'string');
}

function Subject({ data: { rollback_id, decision_id } }: Pick<Event, 'data'>) {
  const id = rollback_id ?? decision_id;
  if (typeof id !== 'string') return null;
  return (
    <Link href={pathTo(rollback_id ? 'rollbacks' : 'decisions', id)} className="id">
      {id}
    </Link>
  );
}

interface EventListProps {
  events: Event[];
  /** Events after this one are marked as new. */
  seenUpTo?: number;
  hidesTask?: boolean;
}

export function EventList({
  events,
  seenUpTo = Number.POSITIVE_INFINITY,
  hidesTask,
}: EventListProps) {
  return (
    <ol className="events">
      {events.map((event) => {
        const { label, tone, icon = 'ready' } = lookOf(event);
        const detail = detailOf(event);
        return (
          <li key={event.event_id} data-tone={tone}>
            <span className="medallion">
              <Icon name={icon} />
            </span>
            <div>
              <strong>{label}</strong> <Subject data={event.data} />{' '}
              {event.task_id && !hidesTask && <TaskLink id={event.task_id} title={event.title} />}
              {detail && (
                <p className={hidesTask ? 'muted small verbatim' : 'muted small clamped'}>
                  {detail}
                </p>
              )}
            </div>
            <span className="muted small byline">
              <span>{event.actor}</span>
              <Relative time={event.at} />
              {event.event_id > seenUpTo && <span className="dot" role="img" aria-label="New" />}
            </span>
          </li>
        );
      })}
    </ol>
  );
}
