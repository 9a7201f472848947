import { useState } from 'react';
import type { CallError, Result } from '../../api/client.ts';
import { useChange } from '../../api/queries.ts';
import { Field, FormDialog, type Typed } from '../../components/controls.tsx';
import { RelatedTask } from '../../components/related-task.tsx';
import type { Closable } from '../../components/task-forms.tsx';
import { announce } from '../../components/toasts.tsx';
import { useKept } from '../../drafts.ts';
import { countOf } from '../../format.ts';

/** The server refuses while landed work builds on the task, and its refusal names that work. */
export function RevertTask({ task_id, onClose }: Closable & { task_id: string }) {
  const change = useChange('revert_work');
  const draft = useKept<Typed>(`revert.${task_id}`);
  const [dependents, setDependents] = useState<string[]>([]);
  const onSuccess = (result: Result<'revert_work'>) => {
    announce(describe(result), result.warnings);
    draft.set(undefined);
    onClose();
  };
  const submit = (read: (name: string) => string) => {
    const input = { task_id, reason: read('reason') || undefined };
    // It is asked without the dependents each time, as more may have landed since they were shown.
    const onError = ({ details }: CallError) => {
      if (!Array.isArray(details.dependents)) return;
      const named = details.dependents.map(String);
      if (read('dependents') !== '' && named.every((id) => dependents.includes(id))) {
        change.mutate({ ...input, with_dependents: true }, { onSuccess });
      } else setDependents(named);
    };
    change.mutate(input, { onSuccess, onError });
  };
  const error = change.error?.code === 'HAS_LANDED_DEPENDENTS' ? null : change.error;
  return (
    <FormDialog
      title={`Revert ${task_id}`}
      submitLabel={change.isPending ? 'Checking the revert…' : 'Revert'}
      isDangerous
      draft={draft}
      change={{ isPending: change.isPending, error }}
      onSubmit={submit}
      onClose={onClose}
    >
      <p>
        Baton takes its work out of the branch with a checked commit, and queues the task afresh.
      </p>
      <Field label="Reason" hint="For the commit, and for whoever does the task again">
        <textarea name="reason" rows={3} defaultValue={draft.value?.reason} />
      </Field>
      {dependents.length > 0 && (
        <>
          <p className="notice" data-tone="amber" role="alert">
            Nothing has been reverted yet, because this landed work builds on it:
          </p>
          <ul className="rows">
            {dependents.map((id) => (
              <RelatedTask key={id} id={id} />
            ))}
          </ul>
          <label className="row">
            <input key={dependents.join()} type="checkbox" name="dependents" required />
            Revert {countOf(dependents.length, 'dependent task')} too
          </label>
        </>
      )}
    </FormDialog>
  );
}

function describe({ outcome, task_id, reverted, revert_task, reason }: Result<'revert_work'>) {
  if (outcome === 'already_reverted') return `${task_id} was reverted already.`;
  if (outcome === 'reverted') return `Reverted ${reverted.join(', ')}.`;
  return `The work is still on the branch until an agent has done ${revert_task}. ${reason}`;
}
