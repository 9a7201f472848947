import { useState } from 'react';
import type { Result } from '../api/client.ts';
import { useChange, useRights } from '../api/queries.ts';
import { inWords } from '../format.ts';
import { Field, FormDialog, PlanOptions } from './controls.tsx';
import { Icon } from './icon.tsx';
import { announce } from './toasts.tsx';

type Task = Result<'edit_task'>;
export type Closable = { onClose(): void };

const PRIORITIES = ['critical', 'high', 'medium', 'low'] as const;
const KINDS = ['feature', 'fix', 'refactor', 'docs', 'test', 'chore'] as const;

export function TaskFields({ task, planId }: { task?: Task; planId?: string | undefined }) {
  const plan = task?.plan_id ?? planId;
  return (
    <>
      <Field label="Title">
        <input name="title" required defaultValue={task?.title} autoComplete="off" />
      </Field>
      <Field label="Description" hint="What to do, and how to tell that it is done">
        <textarea name="description" rows={6} defaultValue={task?.description} />
      </Field>
      <div className="pair">
        <Field label="Priority">
          <select name="priority" defaultValue={task?.priority ?? 'medium'}>
            {PRIORITIES.map((priority) => (
              <option key={priority} value={priority}>
                {inWords(priority)}
              </option>
            ))}
          </select>
        </Field>
        <Field label="Kind">
          <select name="kind" defaultValue={task?.kind ?? ''}>
            <option value="">None</option>
            {KINDS.map((kind) => (
              <option key={kind} value={kind}>
                {inWords(kind)}
              </option>
            ))}
          </select>
        </Field>
        <Field label="Plan">
          <select name="plan" defaultValue={plan ?? ''}>
            <option value="">None</option>
            {plan && <option value={plan} hidden label="As it is" />}
            <PlanOptions />
          </select>
        </Field>
      </div>
      <Field label="After" hint="Tasks that must be complete first">
        <input name="after" defaultValue={task?.dependencies.join(', ')} autoComplete="off" />
      </Field>
      <Field label="Scope" hint="Globs of the files that it changes, one a line">
        <textarea name="scope" rows={2} defaultValue={task?.scope.join('\n')} />
      </Field>
    </>
  );
}

export function readFields(read: (name: string) => string) {
  return {
    title: read('title'),
    description: read('description') || read('title'),
    priority: PRIORITIES.find((priority) => priority === read('priority')),
    kind: KINDS.find((kind) => kind === read('kind')),
    plan_id: read('plan') || undefined,
    dependencies: read('after').match(/[^\s,]+/g) ?? [],
    scope: read('scope').match(/\S[^\r\n]*/g) ?? [],
  };
}

function AddTask({ planId, onClose }: Closable & { planId: string | undefined }) {
  const change = useChange('enqueue_task');
  const onSuccess = ({ task_id, reason, warnings }: Result<'enqueue_task'>) => {
    announce(`Added ${task_id}: ${reason ?? 'ready'}.`, warnings);
    onClose();
  };
  return (
    <FormDialog
      title="Add a task"
      submitLabel="Add"
      change={change}
      onSubmit={(read) => change.mutate(readFields(read), { onSuccess })}
      onClose={onClose}
    >
      <TaskFields planId={planId} />
    </FormDialog>
  );
}

export function AddTaskButton({ planId }: { planId?: string }) {
  const [isOpen, setOpen] = useState(false);
  if (!useRights().mayWork) return null;
  return (
    <>
      <button
        type="button"
        className={planId ? undefined : 'primary'}
        onClick={() => setOpen(true)}
      >
        <Icon name="plus" />
        Add task
      </button>
      {isOpen && <AddTask planId={planId} onClose={() => setOpen(false)} />}
    </>
  );
}

export function closeWith(message: string, onClose: () => void) {
  return ({ warnings }: { warnings?: string[] }) => {
    announce(message, warnings);
    onClose();
  };
}

type RetryProps = Closable & Pick<Task, 'task_id' | 'status'>;

export function RetryTask({ task_id, status, onClose }: RetryProps) {
  const change = useChange('retry_task');
  const isHeld = status === 'in_progress' || status === 'verifying';
  // Decided when the dialog opens: a task that completes meanwhile is not reopened unawares.
  const [force] = useState(isHeld || status === 'complete');
  const onSuccess = closeWith(`${task_id} is queued.`, onClose);
  return (
    <FormDialog
      title={`Retry ${task_id}`}
      submitLabel="Queue it again"
      change={change}
      onSubmit={(read) => change.mutate({ task_id, note: read('note'), force }, { onSuccess })}
      onClose={onClose}
    >
      {isHeld && <p>This takes the task from its worker. What it has changed is saved first.</p>}
      {status === 'complete' && <p>This task is complete. Retrying reopens it.</p>}
      <Field label="Advice for the next worker" hint="Optional; it goes into the brief">
        <textarea name="note" rows={3} />
      </Field>
    </FormDialog>
  );
}

export function CancelTask({ task_id, onClose }: Closable & Pick<Task, 'task_id'>) {
  const change = useChange('update_task_status');
  const onSuccess = closeWith(`Cancelled ${task_id}.`, onClose);
  const submit = (read: (name: string) => string) =>
    change.mutate({ task_id, status: 'cancelled', reason: read('reason') }, { onSuccess });
  return (
    <FormDialog
      title={`Cancel ${task_id}`}
      submitLabel="Cancel the task"
      isDangerous
      change={change}
      onSubmit={submit}
      onClose={onClose}
    >
      <p>Its unfinished subtasks are cancelled too. Retry brings a cancelled task back.</p>
      <Field label="Reason" hint="Optional">
        <input name="reason" autoComplete="off" />
      </Field>
    </FormDialog>
  );
}
