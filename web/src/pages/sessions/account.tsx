import type { Result } from '../../api/client.ts';
import { Badge } from '../../components/badge.tsx';
import { Panel } from '../../components/layout.tsx';
import { TaskLink } from '../../components/links.tsx';
import { Table } from '../../components/table.tsx';
import { formatNumber } from '../../format.ts';

type Session = Result<'get_session'>;
type Counter = Session['unobserved'][number];

const COUNTERS: Record<Counter, string> = {
  steps_completed: 'Tasks completed',
  steps_attempted: 'Tasks attempted',
  files_read: 'Files read',
  files_modified: 'Files modified',
  tool_call_count: 'Tool calls',
  tool_retries: 'Retries',
  blockers_hit: 'Blockers',
  scope_escalations: 'Scope escalations',
  unsolicited_context_reads: 'Reads outside its brief',
};

/** What the agent said of its work, beside what Baton saw. */
export function Account({ session }: { session: Session }) {
  const { agent_reported_stats: claimed, stats_validation: validation, unobserved } = session;
  const observedIn = (counts: Session['handoff_stats']) => (counter: Counter) =>
    unobserved.includes(counter) ? (
      <span className="muted">Not observed</span>
    ) : (
      formatNumber(counts[counter])
    );
  const differs = (counter: Counter) =>
    validation?.discrepancies.some(({ metric }) => metric === counter);
  return (
    <Panel title="Claimed and observed" aside={!claimed && 'Its agent reported no figures'}>
      {session.findings.map(({ task_id, message }, index) => (
        <p key={index} className="notice" data-tone="red">
          {task_id && <TaskLink id={task_id} />} {message}
        </p>
      ))}
      <Table
        label="Claimed and observed"
        rows={Object.keys(COUNTERS) as Counter[]}
        keyOf={(counter) => counter}
        columns={{
          Counter: (counter) => COUNTERS[counter],
          Claimed: (counter) => (
            <span className="row">
              {claimed?.[counter] ?? <span className="muted">–</span>}
              {differs(counter) && <Badge tone="red">Differs</Badge>}
            </span>
          ),
          ...(validation && { 'Observed then': observedIn(validation.mcp_tracked) }),
          [session.state === 'open' ? 'Observed so far' : 'Observed in all']: observedIn(
            session.handoff_stats,
          ),
        }}
      />
      {validation && (
        <p className="muted small">
          A claim is compared with what Baton had observed when it was made. The list of sessions
          counts the whole session.
        </p>
      )}
      {unobserved.length > 0 && (
        <p className="muted small">
          Baton sees an agent's own tools through the hooks that <code>baton init</code> installs.
        </p>
      )}
    </Panel>
  );
}
