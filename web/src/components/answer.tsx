import type { FormEvent } from 'react';
import { useChange, useRights } from '../api/queries.ts';
import { useAnswerDraft } from './answer-drafts.ts';
import { Badge } from './badge.tsx';
import type { Decision } from './decision.tsx';
import { Problem } from './layout.tsx';
import { Relative } from './time.tsx';
import { announce } from './toasts.tsx';

/** Nothing is chosen in advance: a recommendation is the asker's, and the choice is the person's. */
export function Answer({ decision }: { decision: Decision }) {
  const { decision_id, kind, topic, options, auto_resolution } = decision;
  const { mayDecide } = useRights();
  const { draft, change, forget } = useAnswerDraft(decision_id);
  const { option } = draft;
  const answering = useChange('answer_decision');
  const approving = useChange('approve_decision');
  const note = draft.note.trim() || undefined;
  const conditions = draft.conditions.match(/\S[^\r\n]*/g) ?? [];
  const takesOwnWords = topic === 'question';
  const approvesGate = kind === 'gate' && option === 'approve';
  const { error, isPending, isSuccess } = approvesGate ? approving : answering;

  const onSuccess = ({ warnings }: { warnings?: string[] }) => {
    forget();
    announce(`Answered ${decision_id}.`, warnings);
  };
  const submit = (event: FormEvent) => {
    event.preventDefault();
    if (approvesGate) approving.mutate({ decision_id, note, conditions }, { onSuccess });
    else answering.mutate({ decision_id, option, answer: note }, { onSuccess });
  };
  const override = () =>
    approving.mutate({ decision_id, conditions, override: note }, { onSuccess });
  const isWhole = option !== undefined || (takesOwnWords && note !== undefined);
  const hint = takesOwnWords
    ? 'Add a note, or answer in your own words'
    : 'Choose an option, and add a note or a reason';

  return (
    <form className="answer" onSubmit={submit}>
      <fieldset className="options" aria-label="Options" disabled={!mayDecide}>
        {options.map((offered) => (
          <Option
            key={offered.option}
            offered={offered}
            isChosen={offered.option === option}
            onChoose={() => change({ option: offered.option })}
          />
        ))}
      </fieldset>
      {auto_resolution.at && (
        <p className="muted small">
          With no answer, {auto_resolution.default_option} applies{' '}
          <Relative time={auto_resolution.at} />.
        </p>
      )}
      <Problem error={error} />
      {mayDecide && kind === 'gate' && option !== 'reject' && (
        <textarea
          aria-label="Conditions"
          placeholder="Conditions, one a line. They go into the brief of each task behind the gate"
          rows={2}
          value={draft.conditions}
          onChange={(event) => change({ conditions: event.target.value })}
        />
      )}
      {mayDecide ? (
        <div className="row">
          <input
            aria-label={hint}
            placeholder={hint}
            value={draft.note}
            onChange={(event) => change({ note: event.target.value })}
          />
          {error?.code === 'GATE_OBSTRUCTED' && (
            <button type="button" className="danger" disabled={!note} onClick={override}>
              Approve anyway, for this reason
            </button>
          )}
          <button type="submit" className="primary" disabled={!isWhole || isPending || isSuccess}>
            Send answer
          </button>
          {option !== undefined && (
            <button type="button" className="quiet" onClick={() => change({ option: undefined })}>
              Clear the choice
            </button>
          )}
        </div>
      ) : (
        <p className="muted small">Answering needs an admin token.</p>
      )}
    </form>
  );
}

interface OptionProps {
  offered: Decision['options'][number];
  isChosen: boolean;
  onChoose(): void;
}

function Option({ offered, isChosen, onChoose }: OptionProps) {
  const points = [
    ...(offered.pros ?? []).map((text) => ({ text, sign: '+', tone: 'green' })),
    ...(offered.cons ?? []).map((text) => ({ text, sign: '−', tone: 'red' })),
  ];
  return (
    <label className="option">
      <input type="radio" name="option" checked={isChosen} onChange={onChoose} />
      <span className="row">
        <strong>{offered.option.replaceAll('_', ' ')}</strong>
        {offered.recommendation && <Badge tone="green">Recommended</Badge>}
      </span>
      <span>{offered.description}</span>
      {points.map(({ text, sign, tone }) => (
        <span key={sign + text} className="muted small">
          <strong className="toned" data-tone={tone}>
            {sign}
          </strong>{' '}
          {text}
        </span>
      ))}
    </label>
  );
}
