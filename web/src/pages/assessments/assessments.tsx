import { Link } from 'wouter';
import { pathTo } from '../../address.ts';
import { useRead } from '../../api/queries.ts';
import { LookBadge } from '../../components/badge.tsx';
import { Latest } from '../../components/latest.tsx';
import { EmptyPanel, Loaded, Page, Panel } from '../../components/layout.tsx';
import { useMore } from '../../components/more.tsx';
import { Relative } from '../../components/time.tsx';
import { Assessment } from './assessment.tsx';
import { ASSESSMENT_LOOKS } from './looks.ts';

/** One assessment, by default the latest, with the others beside it. */
export function Assessments({ id }: { id?: string }) {
  const { limit, more } = useMore(10);
  return (
    <Page title="Assessments" summary="How healthy the code is, as several roles scored it">
      <Loaded query={useRead('list_assessments', { limit })}>
        {({ assessments, total }) => {
          const latest = assessments[0]?.assessment_id ?? id;
          if (latest === undefined) {
            return (
              <EmptyPanel icon="gauge" title="No assessments">
                <code>baton assess</code> has several roles score this repository, and recommends
                whether to maintain, enhance, refactor or rewrite it.
              </EmptyPanel>
            );
          }
          return (
            <Latest kind="assessments" named={id} latest={latest}>
              {(shown) => (
                <Assessment id={shown}>
                  <Panel title="All assessments">
                    <ol className="rows">
                      {assessments.map(
                        ({ assessment_id, status, aggregated_score, started_at }) => (
                          <li key={assessment_id}>
                            <div className="row between">
                              <Link href={pathTo('assessments', assessment_id)}>
                                {assessment_id}
                              </Link>
                              <LookBadge look={ASSESSMENT_LOOKS[status]} />
                            </div>
                            <span className="muted small">
                              {aggregated_score === null
                                ? 'No score'
                                : `${aggregated_score} out of 10`}
                              , <Relative time={started_at} />
                            </span>
                          </li>
                        ),
                      )}
                    </ol>
                    {more(total)}
                  </Panel>
                </Assessment>
              )}
            </Latest>
          );
        }}
      </Loaded>
    </Page>
  );
}
