import type { Generated } from 'kysely';
import type { Json } from '../json.ts';
import type { Migration } from './migration.ts';
import type { IncidentReport } from './session-shapes.ts';

export interface IncidentTables {
  incident_reports: {
    id: Generated<number>;
    session_id: string;
    /** The failed task that was taken up. Empty for a report on the session as a whole. */
    task_id: string;
    report: Json<IncidentReport>;
  };
}

export const incidentsMigration: Migration = {
  name: 'incident reports',
  statements: ({ key, serial }) => [
    `create table incident_reports (
      id ${serial},
      session_id ${key} not null,
      task_id ${key} not null,
      report text not null,
      unique (session_id, task_id)
    )`,
    `insert into incident_reports (session_id, task_id, report)
      select session_id, '', incident_report
      from session_accounts join sessions on sessions.id = session_id
      where incident_report is not null order by seq`,
    'alter table session_accounts drop column incident_report',
  ],
};
