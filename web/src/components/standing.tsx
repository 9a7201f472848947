import type { Result } from '../api/client.ts';
import { useRead } from '../api/queries.ts';
import { type Look, LookBadge } from './badge.tsx';

type Task = Pick<Result<'get_lane'>['tasks'][number], 'task_id' | 'status' | 'ready' | 'evidence'>;

/** Finer than a status: it tells ready from waiting, running from stalled, and verified from said. */
export const STANDINGS = {
  waiting: { label: 'Waiting', tone: 'neutral', icon: 'waiting' },
  ready: { label: 'Ready', tone: 'blue', icon: 'ready' },
  in_progress: { label: 'Running', tone: 'violet', icon: 'running' },
  verifying: {
    label: 'Checking',
    tone: 'violet',
    icon: 'shield',
    meaning: 'Its checks are running.',
  },
  stalled: { label: 'Stalled', tone: 'amber', icon: 'stalled', meaning: 'Its worker is silent.' },
  blocked: { label: 'Blocked', tone: 'red', icon: 'blocked' },
  escalated: { label: 'Needs you', tone: 'orange', icon: 'question' },
  in_review: { label: 'In review', tone: 'orange', icon: 'review' },
  failed: { label: 'Failed', tone: 'red', icon: 'failed' },
  cancelled: { label: 'Cancelled', tone: 'neutral', icon: 'cancelled' },
  verified: { label: 'Verified', tone: 'green', icon: 'shield', meaning: 'Baton ran the checks.' },
  reported: { label: 'Reported', tone: 'amber', icon: 'word', meaning: "Only the agent's word." },
  none: { label: 'Unchecked', tone: 'neutral', icon: 'check', meaning: 'Done, with no evidence.' },
} as const satisfies Record<string, Look>;

export type Standing = keyof typeof STANDINGS;

export function useStanding(task: Task): Standing {
  const active = useRead('get_status', {}).data?.workers.active;
  if (task.status === 'queued') return task.ready ? 'ready' : 'waiting';
  if (task.status === 'complete') return task.evidence ?? 'none';
  const isStalled = active?.some(({ task_id, stalled }) => stalled && task_id === task.task_id);
  return isStalled && task.status === 'in_progress' ? 'stalled' : task.status;
}

export function StandingBadge({ task }: { task: Task }) {
  return <LookBadge look={STANDINGS[useStanding(task)]} />;
}

export const CLAIM_LOOKS = {
  held: { label: 'Running', tone: 'violet', icon: 'running' },
  completed: { label: 'Completed', tone: 'green', icon: 'check' },
  failed: { label: 'Failed', tone: 'red', icon: 'failed' },
  lapsed: { label: 'Went silent', tone: 'amber', icon: 'bolt', meaning: 'Its lease ran out.' },
  handed_back: { label: 'Handed back', tone: 'blue', icon: 'undo' },
  blocked: { label: 'Blocked', tone: 'orange', icon: 'blocked' },
  cancelled: { label: 'Cancelled', tone: 'neutral', icon: 'cancelled' },
} as const satisfies Record<Result<'get_timeline'>['claims'][number]['state'], Look>;
