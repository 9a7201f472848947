import { useState } from 'react';
import type { Result } from '../api/client.ts';
import { useChange, useRights } from '../api/queries.ts';
import { type Kept, useKept } from '../drafts.ts';
import { inWords } from '../format.ts';
import { Field, FormDialog, PlanOptions, type Typed } from './controls.tsx';
import { Icon } from './icon.tsx';
import { announce } from './toasts.tsx';

type Task = Result<'edit_task'>;
export type Closable = { onClose(): void };

const PRIORITIES = ['critical', 'high', 'medium', 'low'] as const;
const KINDS = ['feature', 'fix', 'refactor', 'docs', 'test', 'chore'] as const;

/** The server cuts a longer title. */
const LONGEST_TITLE = 200;

/** A task as the text of its form's fields. */
export function typedFrom(task: Task): Typed {
  return {
    title: task.title,
    description: task.description,
    priority: task.priority,
    kind: task.kind ?? '',
    plan: task.plan_id ?? '',
    after: task.dependencies.join(', '),
    scope: task.scope.join('\n'),
  };
}

export function TaskFields({ initial }: { initial: Typed }) {
  // The plans may arrive after the form, and the choice must outlast that.
  const [plan, setPlan] = useState(initial.plan ?? '');
  return (
    <>
      <Field label="Title">
        <input
          name="title"
          required
          pattern={`.{0,${LONGEST_TITLE}}`}
          title={`At most ${LONGEST_TITLE} characters. The rest belongs in the description.`}
          defaultValue={initial.title}
          autoComplete="off"
        />
      </Field>
      <Field label="Description" hint="What to do, and how to tell that it is done">
        <textarea name="description" rows={6} defaultValue={initial.description} />
      </Field>
      <div className="pair">
        <Field label="Priority">
          <select name="priority" defaultValue={initial.priority ?? 'medium'}>
            {PRIORITIES.map((priority) => (
              <option key={priority} value={priority}>
                {inWords(priority)}
              </option>
            ))}
          </select>
        </Field>
        <Field label="Kind">
          <select name="kind" defaultValue={initial.kind}>
            <option value="">None</option>
            {KINDS.map((kind) => (
              <option key={kind} value={kind}>
                {inWords(kind)}
              </option>
            ))}
          </select>
        </Field>
        <Field label="Plan">
          <select name="plan" value={plan} onChange={(event) => setPlan(event.target.value)}>
            <option value="">None</option>
            <PlanOptions including={plan} />
          </select>
        </Field>
      </div>
      <Field label="After" hint="Tasks that must be complete first">
        <input name="after" defaultValue={initial.after} autoComplete="off" />
      </Field>
      <Field label="Scope" hint="Globs of the files that it changes, one a line">
        <textarea name="scope" rows={2} defaultValue={initial.scope} />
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
  const draft = useKept<Typed>(`add.${planId ?? ''}`);
  const onSuccess = ({ task_id, reason, warnings }: Result<'enqueue_task'>) => {
    announce(`Added ${task_id}: ${reason ?? 'ready'}.`, warnings);
    draft.set(undefined);
    onClose();
  };
  return (
    <FormDialog
      title="Add a task"
      submitLabel="Add"
      draft={draft}
      change={change}
      onSubmit={(read) => change.mutate(readFields(read), { onSuccess })}
      onClose={onClose}
    >
      <TaskFields initial={draft.value ?? { plan: planId ?? '' }} />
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

export function closeWith(
  message: string,
  draft: Pick<Kept<undefined>, 'set'>,
  onClose: () => void,
) {
  return ({ warnings }: { warnings?: string[] }) => {
    announce(message, warnings);
    draft.set(undefined);
    onClose();
  };
}

const HELD: Task['status'][] = ['in_progress', 'verifying'];

type RetryProps = Closable & Pick<Task, 'task_id' | 'status'>;

export function RetryTask({ task_id, status, onClose }: RetryProps) {
  const change = useChange('retry_task');
  const draft = useKept<Typed>(`retry.${task_id}`);
  // Fixed when the dialog opens: a task that is taken or completed meanwhile is not undone unawares.
  const [seen] = useState(status);
  const isHeld = HELD.includes(seen);
  const input = {
    task_id,
    force: isHeld || seen === 'complete',
    if_status: isHeld ? HELD : [seen],
  };
  const onSuccess = closeWith(`${task_id} is queued.`, draft, onClose);
  return (
    <FormDialog
      title={`Retry ${task_id}`}
      submitLabel="Queue it again"
      draft={draft}
      change={change}
      onSubmit={(read) =>
        change.mutate({ ...input, note: read('note') || undefined }, { onSuccess })
      }
      onClose={onClose}
    >
      {isHeld && <p>This takes the task from its worker. What it has changed is saved first.</p>}
      {seen === 'complete' && <p>This task is complete. Retrying reopens it.</p>}
      <Field label="Advice for the next worker" hint="Optional; it goes into the brief">
        <textarea name="note" rows={3} defaultValue={draft.value?.note} />
      </Field>
    </FormDialog>
  );
}

export function CancelTask({ task_id, onClose }: Closable & Pick<Task, 'task_id'>) {
  const change = useChange('update_task_status');
  const draft = useKept<Typed>(`cancel.${task_id}`);
  const onSuccess = closeWith(`Cancelled ${task_id}.`, draft, onClose);
  const submit = (read: (name: string) => string) =>
    change.mutate(
      { task_id, status: 'cancelled', reason: read('reason') || undefined },
      { onSuccess },
    );
  return (
    <FormDialog
      title={`Cancel ${task_id}`}
      submitLabel="Cancel the task"
      isDangerous
      draft={draft}
      change={change}
      onSubmit={submit}
      onClose={onClose}
    >
      <p>Its unfinished subtasks are cancelled too. Retry brings a cancelled task back.</p>
      <Field label="Reason" hint="Optional">
        <input name="reason" defaultValue={draft.value?.reason} autoComplete="off" />
      </Field>
    </FormDialog>
  );
}
