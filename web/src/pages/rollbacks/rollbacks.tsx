import { Link } from 'wouter';
import { pathTo } from '../../address.ts';
import { useRead } from '../../api/queries.ts';
import { LookBadge } from '../../components/badge.tsx';
import { Latest } from '../../components/latest.tsx';
import { EmptyPanel, Loaded, Page, Panel } from '../../components/layout.tsx';
import { useMore } from '../../components/more.tsx';
import { Relative } from '../../components/time.tsx';
import { ROLLBACK_LOOKS, versionsOf } from './looks.ts';
import { Rollback } from './rollback.tsx';

/** One rollback, by default the latest, with the others beside it. */
export function Rollbacks({ id }: { id?: string }) {
  const { limit, more } = useMore(10);
  return (
    <Page title="Rollbacks" summary="Bad deployments, from the first alarm to the fix">
      <Loaded query={useRead('list_rollbacks', { limit })}>
        {({ rollbacks, total }) => {
          const latest = rollbacks[0]?.id ?? id;
          if (latest === undefined) {
            return (
              <EmptyPanel icon="undo" tone="green" title="No rollbacks">
                Set <code>rollback.command</code> in <code>baton.yaml</code>, and have your
                monitoring call <code>report_health</code>.
              </EmptyPanel>
            );
          }
          return (
            <Latest kind="rollbacks" named={id} latest={latest}>
              {(shown) => (
                <Rollback id={shown}>
                  <Panel title="All rollbacks">
                    <ol className="rows">
                      {rollbacks.map((rollback) => (
                        <li key={rollback.id}>
                          <div className="row between">
                            <Link href={pathTo('rollbacks', rollback.id)}>{rollback.id}</Link>
                            <LookBadge look={ROLLBACK_LOOKS[rollback.status]} />
                          </div>
                          <span className="muted small">
                            {versionsOf(rollback)}, <Relative time={rollback.timestamp} />
                          </span>
                        </li>
                      ))}
                    </ol>
                    {more(total)}
                  </Panel>
                </Rollback>
              )}
            </Latest>
          );
        }}
      </Loaded>
    </Page>
  );
}
