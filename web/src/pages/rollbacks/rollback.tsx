import type { ReactNode } from 'react';
import { useRead } from '../../api/queries.ts';
import { LookBadge } from '../../components/badge.tsx';
import { CommandRun } from '../../components/command-run.tsx';
import { DecisionsAbout } from '../../components/decision.tsx';
import { Icon } from '../../components/icon.tsx';
import { Facts, Loaded, Panel } from '../../components/layout.tsx';
import { RelatedTask } from '../../components/related-task.tsx';
import { Relative } from '../../components/time.tsx';
import { countOf, formatNumber, inWords } from '../../format.ts';
import { ROLLBACK_LOOKS, type RollbackRecord, STAGE_LOOKS, versionsOf } from './looks.ts';

type Props = { record: RollbackRecord };

/** The children go in the narrow column. */
export function Rollback({ id, children }: { id: string; children: ReactNode }) {
  return (
    <Loaded query={useRead('get_rollback', { rollback_id: id })}>
      {(record) => (
        <div className="columns">
          <div className="stack">
            <Course record={record} />
            <DecisionsAbout subject={record.rollback_id} />
            <Checklist record={record} />
            {record.follow_ups.length > 0 && (
              <Panel title="Follow-up tasks">
                <ul className="rows">
                  {record.follow_ups.map(({ task_id }) => (
                    <RelatedTask key={task_id} id={task_id} />
                  ))}
                </ul>
              </Panel>
            )}
          </div>
          <div className="stack">
            <Details record={record} />
            {children}
          </div>
        </div>
      )}
    </Loaded>
  );
}

function Course({ record: { rollback, status, failure, stages, commands } }: Props) {
  return (
    <Panel title={rollback.id} aside={<LookBadge look={ROLLBACK_LOOKS[status]} />}>
      <p className="headline">
        <strong>{versionsOf(rollback)}</strong>
      </p>
      <p>{rollback.trigger}</p>
      {failure && (
        <p className="notice" data-tone="red">
          {failure}
        </p>
      )}
      <ol className="stages">
        {stages.map(({ stage, status, overdue }) => (
          <li key={stage} data-tone={overdue ? 'amber' : STAGE_LOOKS[status].tone}>
            <strong>{inWords(stage)}</strong>
            <p className="small toned">
              {STAGE_LOOKS[status].label}
              {overdue && ', late'}
            </p>
          </li>
        ))}
      </ol>
      {commands.map((run, index) => {
        const passed = run.exit_code === 0 && !run.timed_out;
        return <CommandRun key={index} run={{ ...run, passed }} isOpen={!passed} />;
      })}
    </Panel>
  );
}

function Checklist({ record: { checklist } }: Props) {
  const done = checklist.filter((item) => item.done).length;
  return (
    <Panel title="Checklist" aside={`${done} of ${checklist.length}`}>
      <ul className="pair">
        {checklist.map(({ item, title, done, by }) => (
          <li key={item} className="row unwrapped" data-tone={done ? 'green' : 'neutral'}>
            <span className="medallion">
              <Icon name={done ? 'check' : 'waiting'} />
            </span>
            <div>
              {title}
              <p className="muted small">{done ? `By ${by}` : 'Not yet'}</p>
            </div>
          </li>
        ))}
      </ul>
    </Panel>
  );
}

function Details({ record: { rollback, root_cause, fix_plan, redeploy } }: Props) {
  const { duration_minutes, users_affected, data_loss } = rollback.impact;
  const after = rollback.post_rollback_checks;
  return (
    <Panel title="Details">
      <Facts
        entries={[
          ['Detected', <Relative key="detected" time={rollback.timestamp} />],
          ['Severity', inWords(rollback.severity)],
          ['Automatic', rollback.auto_triggered ? 'Yes' : 'No'],
          ['Components', rollback.affected_components.join(', ')],
          ['Lasted', duration_minutes !== null && countOf(duration_minutes, 'minute')],
          ['Users', users_affected !== null && formatNumber(users_affected)],
          ['Data loss', data_loss !== null && (data_loss ? 'Yes' : 'No')],
          ['Health check', inWords(after.health_check)],
          ['Errors since', after.error_rate],
          ['Root cause', root_cause],
          ['Fix', fix_plan],
          [
            'Redeployed',
            redeploy && `${redeploy.version} to ${redeploy.steps.at(-1)?.percent ?? 0}%`,
          ],
          [
            'Cleared by',
            redeploy?.clearances
              .map(({ item, source, evidence }) => `${inWords(item)}: ${source} (${evidence})`)
              .join('; '),
          ],
        ]}
      />
    </Panel>
  );
}
