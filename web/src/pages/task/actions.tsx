import { useState } from 'react';
import { useRights } from '../../api/queries.ts';
import { EditTask } from '../../components/edit-task.tsx';
import { CancelTask, RetryTask } from '../../components/task-forms.tsx';
import { RevertTask } from './revert.tsx';
import type { Task } from './task.tsx';

export function TaskActions({ task }: { task: Task }) {
  const [open, setOpen] = useState<'edit' | 'retry' | 'cancel' | 'revert'>();
  if (!useRights().mayDecide) return null;
  const { task_id, status } = task;
  const onClose = () => setOpen(undefined);
  return (
    <>
      <button type="button" onClick={() => setOpen('edit')}>
        Edit
      </button>
      {status !== 'queued' && status !== 'in_review' && (
        <button type="button" onClick={() => setOpen('retry')}>
          Retry
        </button>
      )}
      {task.landed && (
        <button type="button" onClick={() => setOpen('revert')}>
          Revert
        </button>
      )}
      {!['complete', 'cancelled', 'failed'].includes(status) && (
        <button type="button" onClick={() => setOpen('cancel')}>
          Cancel task
        </button>
      )}
      {open === 'edit' && <EditTask task_id={task_id} onClose={onClose} />}
      {open === 'retry' && <RetryTask task_id={task_id} status={status} onClose={onClose} />}
      {open === 'revert' && <RevertTask task_id={task_id} onClose={onClose} />}
      {open === 'cancel' && <CancelTask task_id={task_id} onClose={onClose} />}
    </>
  );
}
