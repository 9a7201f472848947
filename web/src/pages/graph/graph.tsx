import { useParameter } from '../../address.ts';
import { useRead } from '../../api/queries.ts';
import { Choices, PlanFilter } from '../../components/controls.tsx';
import { Empty, Loaded, Page } from '../../components/layout.tsx';
import { TaskLink } from '../../components/links.tsx';
import { countOf, formatNumber } from '../../format.ts';
import { Canvas, type TaskGraph } from './canvas.tsx';

const MOST_TASKS = 600;
const SHOWN_STEPS = 8;

/** Up to this many tasks, the finished ones are shown unless the user says otherwise. */
const FEW = 20;

export function Graph() {
  const [plan] = useParameter('plan');
  const [chosen, setShow] = useParameter('show');
  const { total, remaining = 0 } = useRead('get_status', {}).data ?? {};
  const show = chosen || ((total ?? 0) > FEW && remaining > 0 ? 'unfinished' : 'all');
  const input = { plan_id: plan || undefined, unfinished: show === 'unfinished' };
  const graph = useRead(
    'get_graph',
    { ...input, limit: MOST_TASKS },
    { enabled: total !== undefined },
  );
  const choices = [
    ['all', 'All'],
    ['unfinished', 'Unfinished'],
  ] as const;
  const actions = (
    <>
      <Choices label="Tasks to show" value={show} choices={choices} onChange={setShow} />
      <PlanFilter />
    </>
  );
  return (
    <Page title="Graph" summary={graph.data && <Summary {...graph.data} />} actions={actions} fills>
      <Loaded query={graph}>
        {(data) =>
          data.nodes.length === 0 ? (
            <Empty icon="graph" title="No tasks to show">
              Make one task wait for another with <code>baton add "Title" --after ID</code>.
            </Empty>
          ) : (
            <Canvas key={graph.isPlaceholderData ? 'old' : `${plan} ${show}`} graph={data} />
          )
        }
      </Loaded>
    </Page>
  );
}

function Summary({ total, nodes, critical_path }: TaskGraph) {
  return (
    <>
      {critical_path.length > 1 && (
        <>
          <span>Critical path, {countOf(critical_path.length, 'task')}:</span>
          <ol className="path">
            {critical_path.slice(0, SHOWN_STEPS).map((id) => (
              <li key={id}>
                <TaskLink id={id} />
              </li>
            ))}
            {critical_path.length > SHOWN_STEPS && (
              <li>and {formatNumber(critical_path.length - SHOWN_STEPS)} more</li>
            )}
          </ol>
        </>
      )}
      {total > nodes.length && (
        <span>
          Showing {nodes.length} of {formatNumber(total)}: the critical path and the oldest. Choose
          a plan to see others.
        </span>
      )}
    </>
  );
}
