import { useMutation, useQuery } from '@tanstack/react-query';
import { useState } from 'react';
import { call, type Result } from '../api/client.ts';
import { useChange } from '../api/queries.ts';
import { useKept } from '../drafts.ts';
import { labelOf } from '../format.ts';
import { FormDialog, type Typed } from './controls.tsx';
import { Output, Problem } from './layout.tsx';
import { type Closable, closeWith, readFields, TaskFields, typedFrom } from './task-forms.tsx';

type Task = Result<'edit_task'>;
type Fields = ReturnType<typeof readFields>;

const FIELDS = [
  'title',
  'description',
  'priority',
  'kind',
  'plan_id',
  'dependencies',
  'scope',
] as const;

/** A long description arrives cut, and saving it so would lose its end. */
async function readWholeTask(task_id: string): Promise<Task> {
  const task = await call('get_task', { task_id });
  const description = await call('get_task', { task_id, part: 'description' });
  if ('status' in task && 'text' in description) return { ...task, description: description.text };
  throw new Error(`The server did not give the whole of ${task_id}.`);
}

function textOf(value: string | string[] | null | undefined): string {
  return [value ?? ''].flat().join('\n').replaceAll('\r\n', '\n').trim();
}

function differences(one: Task, other: Task | Fields) {
  return FIELDS.filter((field) => textOf(one[field]) !== textOf(other[field]));
}

export function EditTask({ task_id, onClose }: Closable & { task_id: string }) {
  // Read once for each time that the form opens: it must not change under the person's hands.
  const { data, error } = useQuery({
    queryKey: ['task to edit', task_id],
    queryFn: () => readWholeTask(task_id),
    staleTime: 'static',
    gcTime: 0,
  });
  return data ? <EditForm current={data} onClose={onClose} /> : <Problem error={error} />;
}

function EditForm({ current, onClose }: Closable & { current: Task }) {
  const { task_id } = current;
  const kept = useKept<{ opened: Task; typed: Typed }>(`edit.${task_id}`);
  // A draft is resumed on the version that it was typed on, so an edit made since is still a conflict.
  const [{ opened, typed }] = useState(
    kept.value ?? { opened: current, typed: typedFrom(current) },
  );
  const draft = {
    value: kept.value?.typed,
    set: (now: Typed | undefined) => kept.set(now && { opened, typed: now }),
  };
  const change = useChange('edit_task');
  const rereading = useMutation({ mutationFn: readWholeTask });
  const theirs = rereading.data;
  const [mine, setMine] = useState<Fields>();

  const submit = (read: (name: string) => string) => {
    const fields = readFields(read);
    setMine(fields);
    // Only what was touched is sent, so that a change made meanwhile to another field survives.
    const touched = differences(opened, fields);
    const input = {
      task_id,
      if_version: (theirs ?? opened).version,
      ...Object.fromEntries(touched.map((field) => [field, fields[field]])),
      clear: (['kind', 'plan_id'] as const).filter((field) => opened[field] && !fields[field]),
    };
    change.mutate(input, {
      onSuccess: closeWith(`Saved ${task_id}.`, draft, onClose),
      onError: ({ code }) => code === 'EDIT_CONFLICT' && rereading.mutate(task_id),
    });
  };
  const state = {
    isPending: change.isPending || rereading.isPending,
    error: change.error?.code === 'EDIT_CONFLICT' ? rereading.error : change.error,
  };
  return (
    <FormDialog
      title={`Edit ${task_id}`}
      submitLabel={theirs ? 'Save my changes' : 'Save'}
      draft={draft}
      change={state}
      onSubmit={submit}
      onClose={onClose}
    >
      <TaskFields initial={typed} />
      {theirs && mine && <Conflict opened={opened} theirs={theirs} mine={mine} />}
    </FormDialog>
  );
}

function Conflict({ opened, theirs, mine }: { opened: Task; theirs: Task; mine: Fields }) {
  const touched = differences(opened, mine);
  return (
    <div className="stack" role="alert">
      <p className="notice" data-tone="amber">
        Somebody edited this task while you did, so nothing has been saved. Saving now replaces only
        the fields that you changed.
      </p>
      {differences(opened, theirs).map((field) => (
        <div key={field} className="pair">
          <Version label={`${labelOf(field)}, as it is now`} text={textOf(theirs[field])} />
          {touched.includes(field) && <Version label="Yours" text={textOf(mine[field])} />}
        </div>
      ))}
    </div>
  );
}

function Version({ label, text }: { label: string; text: string }) {
  return (
    <div>
      <h3 className="muted small">{label}</h3>
      <Output wraps>{text || '(empty)'}</Output>
    </div>
  );
}
