import { useState } from 'react';
import { useRead, useRights } from '../../api/queries.ts';
import { CancelTask, EditTask, RetryTask } from '../../components/task-forms.tsx';
import type { Task } from './task.tsx';

export function TaskActions({ task }: { task: Task }) {
  const [open, setOpen] = useState<'edit' | 'retry' | 'cancel'>();
  if (!useRights().mayDecide) return null;
  const { task_id, status } = task;
  const onClose = () => setOpen(undefined);
  return (
    <>
      <button type="button" onClick={() => setOpen('edit')}>
        Edit
      </button>
      {status !== 'queued' && (
        <button type="button" onClick={() => setOpen('retry')}>
          Retry
        </button>
      )}
      {!['complete', 'cancelled', 'failed'].includes(status) && (
        <button type="button" onClick={() => setOpen('cancel')}>
          Cancel task
        </button>
      )}
      {open === 'edit' && <EditWholeTask task={task} onClose={onClose} />}
      {open === 'retry' && <RetryTask task_id={task_id} status={status} onClose={onClose} />}
      {open === 'cancel' && <CancelTask task_id={task_id} onClose={onClose} />}
    </>
  );
}

/** A long description arrives cut, and saving it so would lose its end. */
function EditWholeTask({ task, onClose }: { task: Task; onClose(): void }) {
  const { data, isFetchedAfterMount } = useRead('get_task', {
    task_id: task.task_id,
    part: 'description',
  });
  if (!isFetchedAfterMount || !data || !('text' in data)) return null;
  return <EditTask task={{ ...task, description: data.text }} onClose={onClose} />;
}
