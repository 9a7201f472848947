import type { Result } from '../api/client.ts';
import { Badge } from './badge.tsx';
import { PlanLink, SessionLink, TaskLink } from './links.tsx';
import { Points } from './points.tsx';
import { Relative } from './time.tsx';

type Report = Result<'list_incident_reports'>['reports'][number];

export function Incident({ report }: { report: Report }) {
  return (
    <article className="panel">
      <div className="row muted small">
        <Badge tone="amber" icon="bolt">
          Incident
        </Badge>
        {report.task_id && <TaskLink id={report.task_id} />}
        <SessionLink id={report.session_id} />
        <Relative time={report.timestamp} />
        {report.plan_id && (
          <span className="pushed">
            <PlanLink id={report.plan_id} />
          </span>
        )}
      </div>
      <h2>{report.trigger_reason}</h2>
      <div className="pair">
        <Points title="Cause" items={report.root_cause_analysis.split('\n').filter(Boolean)} />
        <Points title="Steps that were held up" items={report.blocked_steps} />
        <Points title="What was done" items={report.resolution_actions} />
        <Points title="Advice" items={report.recommendations} />
      </div>
    </article>
  );
}
