import { useCallback } from 'react';
import { Link } from 'wouter';
import { pathTo } from '../../address.ts';
import type { Result } from '../../api/client.ts';
import { Badge, LookBadge } from '../../components/badge.tsx';
import { FlagsBadge, PROVEN } from '../../components/proof.tsx';
import { STANDINGS, useStanding } from '../../components/standing.tsx';
import { Duration, Relative } from '../../components/time.tsx';
import { countOf, inWords } from '../../format.ts';
import { moveFocus, type Place, regainFocus } from './place.ts';

type Task = Result<'get_lane'>['tasks'][number];

export function Card({ task, place }: { task: Task; place: Place }) {
  const standing = useStanding(task);
  const look = STANDINGS[standing];
  const isDone = task.status === 'complete' || task.status === 'cancelled';
  const isHandedIn = task.status === 'complete' || task.status === 'in_review';
  const isUrgent = !isDone && (task.priority === 'critical' || task.priority === 'high');
  const hasStopped = ['blocked', 'escalated', 'failed'].includes(task.status);
  const onMount = useCallback((card: HTMLElement | null) => regainFocus(card, place), [place]);
  const marks = [
    isUrgent && { label: inWords(task.priority), tone: 'orange' as const },
    isHandedIn && task.proof === 'proven' && PROVEN,
    task.landed && { label: 'Landed', icon: 'merge' as const },
    !isDone &&
      task.retry_count > 0 && {
        label: hasStopped ? countOf(task.retry_count, 'failed run') : `Run ${task.retry_count + 1}`,
      },
    !isDone &&
      task.attempts > 0 && { label: countOf(task.attempts, 'refusal'), tone: 'red' as const },
  ].filter((mark) => mark !== false);
  return (
    <Link
      href={pathTo(task.status === 'in_review' ? 'reviews' : 'tasks', task.task_id)}
      className="card"
      data-standing={standing}
      data-tone={look.tone}
      data-task={task.task_id}
      ref={onMount}
      onFocus={() => {
        place.focusedTask = task.task_id;
      }}
      onKeyDown={moveFocus}
    >
      <span className="row between unwrapped">
        <span className="id truncated">{task.task_id}</span>
        <LookBadge look={look} />
      </span>
      <strong className="clamped" title={task.title}>
        {task.title}
      </strong>
      {task.reason && task.status !== 'in_review' && (
        <span className="muted small clamped">{task.reason}</span>
      )}
      <span className="row muted small">
        {task.external_id && task.external_id !== task.task_id && (
          <span className="id truncated">{task.external_id}</span>
        )}
        {task.worker_id && (
          <span className="truncated">
            {task.worker_id} · <Duration from={task.updated_at} />
          </span>
        )}
        {(isDone || task.status === 'in_review') && <Relative time={task.updated_at} />}
        {isHandedIn && <FlagsBadge count={task.flags} />}
        {marks.map(({ label, ...mark }) => (
          <Badge key={label} {...mark}>
            {label}
          </Badge>
        ))}
      </span>
    </Link>
  );
}
