import { useState } from 'react';
import type { Result } from '../../api/client.ts';
import { useChange, useRights } from '../../api/queries.ts';
import { Field, FormDialog, type Typed } from '../../components/controls.tsx';
import { Problem } from '../../components/layout.tsx';
import type { Closable } from '../../components/task-forms.tsx';
import { announce } from '../../components/toasts.tsx';
import { useKept } from '../../drafts.ts';
import type { Run } from './looks.ts';

type Props = Closable & { run: Run };

export function RunControls({ run }: { run: Run }) {
  const { run_id, status } = run;
  const { mayDecide } = useRights();
  const [dialog, setDialog] = useState<'change' | 'stop' | 'restart'>();
  const pause = useChange('pause_run');
  const resume = useChange('resume_run');
  if (!mayDecide) return null;
  const onClose = () => setDialog(undefined);
  const isGoing = status === 'running' || status === 'paused';
  const mayRestart = !run.is_live && status !== 'finished';
  const said = (verb: string) => ({ onSuccess: () => announce(`${verb} ${run_id}.`) });
  return (
    <div className="row">
      {status === 'running' && (
        <button type="button" onClick={() => pause.mutate({ run_id }, said('Paused'))}>
          Pause
        </button>
      )}
      {status === 'paused' && (
        <button
          type="button"
          className="primary"
          onClick={() => resume.mutate({ run_id, restart: false }, said('Resumed'))}
        >
          Resume
        </button>
      )}
      {isGoing && (
        <>
          <button type="button" onClick={() => setDialog('change')}>
            Change
          </button>
          <button type="button" onClick={() => setDialog('stop')}>
            Stop the run
          </button>
        </>
      )}
      {mayRestart && !run.is_local && (
        <button type="button" className="primary" onClick={() => setDialog('restart')}>
          Resume
        </button>
      )}
      {mayRestart && run.is_local && (
        <span className="muted small">
          To go on, run <code>baton runs resume {run_id}</code> on {run.host}.
        </span>
      )}
      <Problem error={pause.error ?? resume.error} />
      {dialog === 'stop' && <StopRun run={run} onClose={onClose} />}
      {(dialog === 'change' || dialog === 'restart') && (
        <SetLimits run={run} restarts={dialog === 'restart'} onClose={onClose} />
      )}
    </div>
  );
}

function StopRun({ run: { run_id }, onClose }: Props) {
  const change = useChange('stop_run');
  const onSuccess = ({ status, warnings }: Result<'stop_run'>) => {
    announce(status === 'stopping' ? `${run_id} is stopping.` : `${run_id} has ended.`, warnings);
    onClose();
  };
  return (
    <FormDialog
      title={`Stop ${run_id}`}
      submitLabel={change.isPending ? 'Saving the work…' : 'Stop'}
      isDangerous
      change={change}
      onSubmit={() => change.mutate({ run_id }, { onSuccess })}
      onClose={onClose}
    >
      <p>
        Its agents and checks are ended now. Their work is saved, their tasks lose no attempt, and
        you can resume the run later. To let the agents finish first, pause it instead.
      </p>
    </FormDialog>
  );
}

function SetLimits({ run, restarts, onClose }: Props & { restarts: boolean }) {
  const { run_id } = run;
  const change = useChange(restarts ? 'resume_run' : 'change_run');
  const kept = useKept<Typed>(`limits.${run_id}`);
  // Only what was edited is kept and sent, so that it undoes no change that another person has made.
  const [shown] = useState<Typed>({ workers: `${run.workers}`, budget: `${run.budget_usd ?? ''}` });
  const keepEdits = (typed: Typed = shown) => {
    const edits = Object.entries(typed).filter(([name, text]) => text !== shown[name]);
    kept.set(edits.length > 0 ? Object.fromEntries(edits) : undefined);
  };
  const onSuccess = ({ warnings }: Result<'change_run'>) => {
    kept.set(undefined);
    announce(`${restarts ? 'Resumed' : 'Changed'} ${run_id}.`, warnings);
    onClose();
  };
  const submit = () => {
    const { workers, budget } = kept.read() ?? {};
    if (!restarts && workers === undefined && budget === undefined) return onClose();
    const limits = {
      workers: numberIn(workers),
      budget: numberIn(budget),
      no_budget: budget === '',
    };
    change.mutate({ run_id, ...limits }, { onSuccess });
  };
  return (
    <FormDialog
      title={`${restarts ? 'Resume' : 'Change'} ${run_id}`}
      submitLabel={restarts ? 'Resume the run' : 'Save'}
      change={change}
      draft={{ value: kept.value, set: keepEdits }}
      onSubmit={submit}
      onClose={onClose}
    >
      <p>
        {restarts
          ? "It starts again on the server's machine. What it has cost so far counts against its budget."
          : 'Agents that are at work finish, whatever the new limits.'}
      </p>
      <LimitFields typed={{ ...shown, ...kept.value }} />
    </FormDialog>
  );
}

/** Given the usual number of workers, that field may be left empty. */
export function LimitFields({ typed, usual }: { typed: Typed; usual?: number }) {
  return (
    <div className="pair">
      <Field label="Agents at once">
        <input
          name="workers"
          type="number"
          min={1}
          max={64}
          required={usual === undefined}
          placeholder={usual ? `${usual}` : ''}
          defaultValue={typed.workers}
        />
      </Field>
      <Field label="Budget" hint="In dollars">
        <input
          name="budget"
          type="number"
          min={0.01}
          step="any"
          placeholder="None"
          defaultValue={typed.budget}
        />
      </Field>
    </div>
  );
}

export function numberIn(text: string | undefined): number | undefined {
  return text ? Number(text) : undefined;
}
