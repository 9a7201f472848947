import { useParameter } from '../../address.ts';
import type { Result } from '../../api/client.ts';
import { useRead } from '../../api/queries.ts';
import { Bar } from '../../components/bar.tsx';
import { Choices } from '../../components/controls.tsx';
import { Empty, Loaded, Panel } from '../../components/layout.tsx';
import { PlanLink, SessionLink, TaskLink } from '../../components/links.tsx';
import { countOf, formatMoney, inWords } from '../../format.ts';

type Costs = Result<'get_cost'>;
type Group = Costs['groups'][number];

const GROUPINGS = ['plan', 'task', 'session', 'model'] as const;
const BUDGET_TONES = { ok: 'green', warning: 'amber', stopped: 'red' } as const;

export function Cost() {
  const [chosen, choose] = useParameter('cost');
  const by = GROUPINGS.find((grouping) => grouping === chosen) ?? 'plan';
  const choices = GROUPINGS.map((grouping) => [grouping, inWords(grouping)] as const);
  return (
    <Panel
      title="Cost"
      aside={<Choices label="Cost by" value={by} choices={choices} onChange={choose} />}
    >
      <Loaded query={useRead('get_cost', { by, limit: 8 })}>
        {(costs) => <Breakdown costs={costs} />}
      </Loaded>
    </Panel>
  );
}

function Breakdown({ costs: { spent, by, groups, total, budgets } }: { costs: Costs }) {
  const isInMoney = spent.cost_usd !== null;
  const amountOf = (group: Group) =>
    isInMoney ? (group.cost_usd ?? 0) : (group.input_tokens ?? 0) + (group.output_tokens ?? 0);
  const most = Math.max(0, ...groups.map(amountOf));
  if (spent.sources.length === 0) {
    return (
      <Empty icon="chart" title="No usage is known">
        <code>baton run</code> measures what its agents use. Others can give <code>usage</code> when
        they complete a task.
      </Empty>
    );
  }
  return (
    <>
      <ul className="bars">
        {groups.map((group) => (
          <Bar
            key={group.id}
            label={<Name by={by} group={group} />}
            share={amountOf(group) / most}
            value={isInMoney ? formatMoney(group.cost_usd) : countOf(amountOf(group), 'token')}
            tone="violet"
          />
        ))}
      </ul>
      {total > groups.length && (
        <p className="muted small">
          The dearest of {countOf(total, by)}; <code>baton cost</code> lists all.
        </p>
      )}
      {budgets.map(({ name, unit, state, message }) => (
        <p key={name + unit} className="notice small" data-tone={BUDGET_TONES[state]}>
          {message}
        </p>
      ))}
    </>
  );
}

function Name({ by, group: { id, title } }: { by: Costs['by']; group: Group }) {
  if (id === null) return by === 'model' ? 'Model not named' : `No ${by}`;
  if (by === 'task') return <TaskLink id={id} title={title} />;
  if (by === 'session') return <SessionLink id={id}>{title}</SessionLink>;
  return by === 'plan' ? <PlanLink id={id} /> : id;
}
