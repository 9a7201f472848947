import type { ReactNode } from 'react';
import type { Result } from '../../api/client.ts';
import { useRead } from '../../api/queries.ts';
import { Badge, LookBadge } from '../../components/badge.tsx';
import { Bar } from '../../components/bar.tsx';
import { DecisionsAbout } from '../../components/decision.tsx';
import { Facts, Loaded, Panel } from '../../components/layout.tsx';
import { PlanLink, TaskLink } from '../../components/links.tsx';
import { Points } from '../../components/points.tsx';
import { countOf, formatNumber, inWords } from '../../format.ts';
import { ASSESSMENT_LOOKS, COURSE_TONES, toneOfScore } from './looks.ts';

type Props = { status: Result<'get_assessment_status'> };

/** The children go in the narrow column. */
export function Assessment({ id, children }: { id: string; children: ReactNode }) {
  return (
    <Loaded query={useRead('get_assessment_status', { assessment_id: id })}>
      {(status) => (
        <div className="columns">
          <div className="stack">
            <Scores status={status} />
            <DecisionsAbout subject={status.assessment_id} />
            {status.completed > 0 && <Findings id={id} />}
          </div>
          <div className="stack">
            <Measured status={status} />
            {children}
          </div>
        </div>
      )}
    </Loaded>
  );
}

function Scores({ status }: Props) {
  const { aggregated_score: score, recommendation, chosen, completed, total } = status;
  const course = chosen ?? recommendation;
  return (
    <Panel
      title={status.assessment_id}
      aside={<LookBadge look={ASSESSMENT_LOOKS[status.status]} />}
    >
      <p className="headline row">
        <strong>{score ?? 'No score'}</strong>
        <span className="muted">
          {score !== null && 'out of 10, '}from {completed} of {countOf(total, 'assessor')}
        </span>
        {course && <Badge tone={COURSE_TONES[course]}>{inWords(course)}</Badge>}
      </p>
      {status.rationale && (
        <p className="muted">
          {recommendation &&
            course !== recommendation &&
            `A person chose this over ${inWords(recommendation)}, which the scores recommend: `}
          {status.rationale}
        </p>
      )}
      <ul className="bars">
        {status.assessors.map(({ agent, weight, score, status, reason, task_id }) => (
          <Bar
            key={agent}
            label={
              <>
                {agent} <span className="muted small">weight {weight}</span>{' '}
                {task_id && <TaskLink id={task_id} />}
              </>
            }
            share={(score ?? 0) / 10}
            value={score ?? inWords(status)}
            tone={toneOfScore(score ?? 0)}
            note={reason}
          />
        ))}
      </ul>
    </Panel>
  );
}

function Findings({ id }: { id: string }) {
  return (
    <Panel title="Findings">
      <Loaded query={useRead('get_aggregated_assessment', { assessment_id: id })}>
        {({ combined_findings: found, critical_issues, risks }) => (
          <div className="pair">
            <Points title="Critical" items={critical_issues.map((issue) => issue.description)} />
            <Points title="Strengths" items={found.strengths} />
            <Points title="Weaknesses" items={found.weaknesses} />
            <Points title="Recommendations" items={found.recommendations} />
            <Points title="Risks" items={risks} />
          </div>
        )}
      </Loaded>
    </Panel>
  );
}

function Measured({ status: { facts, plan_id } }: Props) {
  return (
    <Panel title="Measured by Baton">
      <Facts
        entries={[
          ['Commit', facts.commit && <code key="commit">{facts.commit.slice(0, 10)}</code>],
          ['Size', inWords(facts.size)],
          ['Lines', formatNumber(facts.lines)],
          ['Source files', formatNumber(facts.source_files)],
          ['Test files', formatNumber(facts.test_files)],
          ['Languages', facts.languages.map(({ language }) => language).join(', ')],
          ['CI', facts.ci.join(', ') || 'None found'],
          ['Plan', plan_id && <PlanLink key="plan" id={plan_id} />],
        ]}
      />
    </Panel>
  );
}
