import { lazy, Suspense, useEffect, useId } from 'react';
import { Link } from 'wouter';
import { pathTo } from '../address.ts';
import type { Result } from '../api/client.ts';
import { useRead } from '../api/queries.ts';
import { countOf, formatMoney, inWords } from '../format.ts';
import { Answer } from './answer.tsx';
import { useAnswerDraft, wordsOf } from './answer-drafts.ts';
import { Badge, type Look, LookBadge } from './badge.tsx';
import './decision.css';
import { Loaded, Loading, Output } from './layout.tsx';
import { PlanLink, TaskLink } from './links.tsx';
import { LONGEST_LIST } from './more.tsx';
import { Patch } from './patch.tsx';
import { Points } from './points.tsx';
import { Prose } from './prose.tsx';
import { ReviewSummary } from './review-summary.tsx';
import { Relative } from './time.tsx';

export type Decision = Result<'list_decisions'>['decisions'][number];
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
      {(decision) => <DecisionCard key={decision.decision_id} decision={decision} />}
    </Loaded>
  );
}

/** Every decision on a rollback or an assessment, the open one first. */
export function DecisionsAbout({ subject }: { subject: string }) {
  const { data } = useRead('list_decisions', { subject, status: 'all', limit: LONGEST_LIST });
  return data?.decisions.map((decision) => (
    <DecisionCard key={decision.decision_id} decision={decision} />
  ));
}

export function DecisionCard({ decision }: Props) {
  const { decision_id, kind, severity, holds_up, deadline, impact, outcome } = decision;
  const titleId = useId();
  const subject = linkToSubject(decision);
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
        {subject && <span>about {subject}</span>}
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

function linkToSubject({ kind, topic, subject, task_id }: Decision) {
  if (task_id) return <TaskLink id={task_id} />;
  if (!subject) return null;
  if (kind === 'plan' || topic === 'planning_failed') return <PlanLink id={subject} />;
  const linkTo = (href: string, label = subject) => <Link href={href}>{label}</Link>;
  if (kind === 'rollback' || topic === 'rollback_failure')
    return linkTo(pathTo('rollbacks', subject));
  if (kind === 'assessment') return linkTo(pathTo('assessments', subject));
  if (kind !== 'gate') return subject;
  return linkTo(`/board?gate=${encodeURIComponent(subject)}`, `the tasks behind ${subject}`);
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
      {outcome && <UnsentWords decision={decision} />}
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
  const verb = status === 'withdrawn' ? `Withdrawn by ${outcome.by}` : `Answered by ${outcome.by}`;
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
      <Points title="On these conditions" items={outcome.conditions ?? []} />
      <Points
        title="In spite of obstacles, because"
        items={outcome.override ? [outcome.override] : []}
      />
    </div>
  );
}

/** Somebody else answered first, or the question was withdrawn, while the person was typing. */
function UnsentWords({ decision: { decision_id, outcome } }: Props) {
  const { draft, forget } = useAnswerDraft(decision_id);
  // The person's own answer can show here before its call returns, as while a rollback runs.
  const recorded = [outcome?.answer, outcome?.override, ...(outcome?.conditions ?? [])].join('\n');
  const isUnsent = wordsOf(draft)
    .split('\n')
    .some((line) => !recorded.includes(line.trim()));
  const isSent = !isUnsent && wordsOf(draft) !== '';
  useEffect(() => {
    if (isSent) forget();
  });
  if (!isUnsent) return null;
  return (
    <div className="notice stack" data-tone="amber">
      <strong>It was closed before you sent this:</strong>
      <p className="verbatim">{wordsOf(draft)}</p>
      <div className="row">
        <button type="button" onClick={forget}>
          Discard
        </button>
      </div>
    </div>
  );
}
