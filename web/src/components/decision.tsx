import { type FormEvent, lazy, Suspense, useId, useState } from 'react';
import { Link } from 'wouter';
import { pathTo } from '../address.ts';
import type { Result } from '../api/client.ts';
import { useChange, useRead, useRights } from '../api/queries.ts';
import { countOf, formatMoney, inWords } from '../format.ts';
import { Badge, type Look, LookBadge } from './badge.tsx';
import './decision.css';
import { Loaded, Loading, Output, Problem } from './layout.tsx';
import { TaskLink } from './links.tsx';
import { Patch } from './patch.tsx';
import { Prose } from './prose.tsx';
import { ReviewSummary } from './review-summary.tsx';
import { Relative } from './time.tsx';
import { announce } from './toasts.tsx';

type Decision = Result<'list_decisions'>['decisions'][number];
type Props = { decision: Decision };

const DraftPlan = lazy(async () => ({ default: (await import('./draft-plan.tsx')).DraftPlan }));

const QUESTION: Look = { label: 'Question', tone: 'orange', icon: 'question' };

const KINDS: Record<string, Look> = {
  gate: { label: 'Gate', tone: 'blue', icon: 'gate' },
  review: { label: 'Review', tone: 'orange', icon: 'review' },
  plan: { label: 'Draft plan', tone: 'blue', icon: 'graph' },
  spec_change: { label: 'Spec change', tone: 'violet', icon: 'file' },
  rollback: { label: 'Rollback', tone: 'red', icon: 'undo' },
  assessment: { label: 'Assessment', tone: 'violet', icon: 'gauge' },
};

/** Longer details are folded, so that the options stay in sight. */
const SHORT_DETAILS = 420;

export function DecisionById({ id }: { id: string }) {
  return (
    <Loaded query={useRead('get_decision', { decision_id: id })}>
      {(decision) => <DecisionCard decision={decision} />}
    </Loaded>
  );
}

export function DecisionCard({ decision }: Props) {
  const { decision_id, kind, severity, task_id, holds_up, deadline, impact, outcome } = decision;
  const titleId = useId();
  return (
    <article className="panel decision" aria-labelledby={titleId}>
      <div className="row muted small">
        <LookBadge look={KINDS[kind] ?? QUESTION} />
        {severity === 'critical' && <Badge tone="red">Critical</Badge>}
        <Link href={pathTo('decisions', decision_id)} className="id">
          {decision_id}
        </Link>
        <span>
          from {decision.raised_by}, <Relative time={decision.raised_at} />
        </span>
        {task_id && (
          <span>
            about <TaskLink id={task_id} />
          </span>
        )}
        <span className="row pushed">
          {!outcome && deadline && (
            <span>
              Due <Relative time={deadline} />
            </span>
          )}
          {impact?.timeline_impact_days ? (
            <Badge>{countOf(impact.timeline_impact_days, 'day')} at stake</Badge>
          ) : null}
          {impact?.cost_impact_usd ? (
            <Badge>{formatMoney(impact.cost_impact_usd)} at stake</Badge>
          ) : null}
          {holds_up > 0 && <Badge tone="amber">Holds up {countOf(holds_up, 'task')}</Badge>}
        </span>
      </div>
      <h2 id={titleId}>{decision.summary}</h2>
      <Body decision={decision} />
    </article>
  );
}

function Body({ decision }: Props) {
  const { decision_id, kind, subject, task_id, outcome } = decision;
  if (!outcome && kind === 'review' && task_id) return <ReviewSummary taskId={task_id} />;
  if (!outcome && kind === 'plan' && subject) {
    return (
      <Suspense fallback={<Loading />}>
        <DraftPlan planId={subject} decisionId={decision_id} />
      </Suspense>
    );
  }
  return (
    <>
      <Details decision={decision} />
      {outcome ? <Outcome decision={decision} /> : <Answer decision={decision} />}
    </>
  );
}

function Details({ decision: { kind, details, summary } }: Props) {
  if (details === '' || details === summary) return null;
  if (kind === 'spec_change') return <Patch text={details} />;
  if (details.length <= SHORT_DETAILS) return <Prose>{details}</Prose>;
  return (
    <details className="fold">
      <summary>
        <span className="muted truncated">{details.slice(0, 200)}</span>
        <span className="small pushed">Details</span>
      </summary>
      <Output wraps>{details}</Output>
    </details>
  );
}

function Outcome({ decision: { outcome, status, options } }: Props) {
  if (!outcome) return null;
  const chosen = options.find(({ option }) => option === outcome.option);
  const verb = status === 'withdrawn' ? 'Withdrawn' : `Answered by ${outcome.by}`;
  return (
    <div className="notice" data-tone={status === 'withdrawn' ? 'neutral' : 'green'}>
      <strong>{outcome.automatic ? 'The default applied' : verb}</strong>{' '}
      <Relative time={outcome.at} />
      {chosen && (
        <p>
          {inWords(chosen.option)}: {chosen.description}
        </p>
      )}
      {outcome.answer && <p className="verbatim">{outcome.answer}</p>}
    </div>
  );
}

/** Nothing is chosen in advance: a recommendation is the asker's, and the choice is the person's. */
function Answer({ decision }: Props) {
  const { decision_id, kind, options, auto_resolution } = decision;
  const { mayDecide } = useRights();
  const [option, setOption] = useState<string>();
  const [note, setNote] = useState('');
  const answering = useChange('answer_decision');
  const overriding = useChange('approve_decision');
  const text = note.trim() || undefined;
  const takesOwnWords = kind === 'escalation';

  const onSuccess = ({ warnings }: { warnings?: string[] }) =>
    announce(`Answered ${decision_id}.`, warnings);
  const submit = (event: FormEvent) => {
    event.preventDefault();
    answering.mutate({ decision_id, option, answer: text }, { onSuccess });
  };
  const override = () => overriding.mutate({ decision_id, override: text }, { onSuccess });
  const canSend = option !== undefined || (takesOwnWords && text !== undefined);
  const hint = takesOwnWords ? 'Add a note, or answer in your own words' : 'Add a note or a reason';

  return (
    <form className="answer" onSubmit={submit}>
      <fieldset className="options" aria-label="Options" disabled={!mayDecide}>
        {options.map((offered) => (
          <Option
            key={offered.option}
            offered={offered}
            isChosen={offered.option === option}
            onChoose={() => setOption(offered.option)}
          />
        ))}
      </fieldset>
      {auto_resolution.at && (
        <p className="muted small">
          With no answer, {auto_resolution.default_option} applies{' '}
          <Relative time={auto_resolution.at} />.
        </p>
      )}
      <Problem error={overriding.error ?? answering.error} />
      {mayDecide ? (
        <div className="row">
          <input
            aria-label={hint}
            placeholder={hint}
            value={note}
            onChange={(event) => setNote(event.target.value)}
          />
          {option === 'approve' && answering.error?.code === 'GATE_OBSTRUCTED' && (
            <button type="button" className="danger" disabled={!text} onClick={override}>
              Approve anyway, for this reason
            </button>
          )}
          <button type="submit" className="primary" disabled={!canSend || answering.isPending}>
            Send answer
          </button>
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
