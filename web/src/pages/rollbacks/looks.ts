import type { Result } from '../../api/client.ts';
import type { Look } from '../../components/badge.tsx';

export type RollbackRecord = Result<'get_rollback'>;

export const ROLLBACK_LOOKS: Record<RollbackRecord['status'], Look> = {
  awaiting_approval: { label: 'Needs you', tone: 'orange', icon: 'question' },
  rejected: { label: 'Rejected', tone: 'neutral', icon: 'cancelled' },
  in_progress: { label: 'Rolling back', tone: 'violet', icon: 'running' },
  completed: { label: 'Rolled back', tone: 'green', icon: 'undo' },
  failed: { label: 'Failed', tone: 'red', icon: 'failed' },
};

export const STAGE_LOOKS: Record<RollbackRecord['stages'][number]['status'], Look> = {
  pending: { label: 'Not begun', tone: 'neutral', icon: 'ready' },
  in_progress: { label: 'Under way', tone: 'violet', icon: 'running' },
  done: { label: 'Done', tone: 'green', icon: 'check' },
  failed: { label: 'Failed', tone: 'red', icon: 'failed' },
  skipped: { label: 'Skipped', tone: 'neutral', icon: 'cancelled' },
};

export function versionsOf({ deployment_reverted }: RollbackRecord['rollback']): string {
  const { from_version, to_version } = deployment_reverted;
  return `${from_version} → ${to_version ?? 'an earlier version'}`;
}
