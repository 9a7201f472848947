import { Link } from 'wouter';
import { DAY } from '../../../../src/kernel/clock.ts';
import { pathTo } from '../../address.ts';
import { useRead } from '../../api/queries.ts';
import { LookBadge } from '../../components/badge.tsx';
import { Panel } from '../../components/layout.tsx';
import { Relative, useNow } from '../../components/time.tsx';
import { ROLLBACK_LOOKS, versionsOf } from '../rollbacks/looks.ts';

const READ = 20;

/** An automatic rollback asks nothing, so no card would tell of it. */
export function AutomaticRollbacks() {
  const since = useNow() - DAY;
  const { rollbacks = [], total = 0 } = useRead('list_rollbacks', { limit: READ }).data ?? {};
  const recent = rollbacks.filter(({ timestamp }) => Date.parse(timestamp) > since);
  const automatic = recent.filter(({ auto_triggered }) => auto_triggered);
  if (automatic.length === 0) return null;
  const isCut = recent.length === READ && total > READ;
  return (
    <Panel
      title="Automatic rollbacks"
      aside={isCut ? <Link href="/rollbacks">Among the latest {READ}</Link> : 'In the last day'}
    >
      <ul className="rows">
        {automatic.map((rollback) => (
          <li key={rollback.id}>
            <div className="row between">
              <Link href={pathTo('rollbacks', rollback.id)} className="task-link">
                <span className="id">{rollback.id}</span> {versionsOf(rollback)}
              </Link>
              <LookBadge look={ROLLBACK_LOOKS[rollback.status]} />
            </div>
            <p className="muted small">
              {rollback.trigger}, <Relative time={rollback.timestamp} />
            </p>
          </li>
        ))}
      </ul>
    </Panel>
  );
}
