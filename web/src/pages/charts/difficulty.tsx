import { useRead } from '../../api/queries.ts';
import { Bar } from '../../components/bar.tsx';
import { Empty, Loaded, Panel } from '../../components/layout.tsx';
import { PlanLink } from '../../components/links.tsx';
import { useMore } from '../../components/more.tsx';
import { countOf } from '../../format.ts';

export function Difficulty() {
  const { limit, more } = useMore(8);
  return (
    <Panel title="Difficulty" aside="Blockers × 3, escalations × 2 and retries, for each session">
      <Loaded query={useRead('list_difficulty_profiles', { limit })}>
        {({ profiles, total }) => {
          const hardest = Math.max(1, ...profiles.map((profile) => profile.complexity_score));
          return total === 0 ? (
            <Empty icon="gauge" title="No plan has been archived">
              <code>baton plan archive</code> records how hard a plan turned out to be.
            </Empty>
          ) : (
            <>
              <ul className="bars">
                {profiles.map((profile) => (
                  <Bar
                    key={profile.plan_id}
                    label={<PlanLink id={profile.plan_id} />}
                    share={profile.complexity_score / hardest}
                    value={profile.complexity_score.toFixed(1)}
                    tone="orange"
                    note={[
                      countOf(profile.total_sessions, 'session'),
                      countOf(profile.aggregated_stats.blockers_hit, 'blocker'),
                      ...profile.skill_gaps_identified,
                    ].join(' · ')}
                  />
                ))}
              </ul>
              {more(total)}
            </>
          );
        }}
      </Loaded>
    </Panel>
  );
}
