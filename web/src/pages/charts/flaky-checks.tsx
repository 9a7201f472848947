import { useRead } from '../../api/queries.ts';
import { Panel } from '../../components/layout.tsx';
import { Table } from '../../components/table.tsx';
import { Relative } from '../../components/time.tsx';
import { formatNumber } from '../../format.ts';

export function FlakyChecks() {
  const checks = useRead('get_stats', { by: 'worker', limit: 1 }).data?.flaky_checks;
  if (!checks?.length) return null;
  return (
    <Panel title="Flaky checks" aside="Failed and passed on the same files, in the last 30 days">
      <Table
        label="Flaky checks"
        rows={checks}
        keyOf={({ check }) => check}
        columns={{
          Check: ({ check }) => check,
          Trees: ({ trees }) => formatNumber(trees),
          'Last seen': ({ last_seen_at }) => <Relative time={last_seen_at} />,
        }}
      />
    </Panel>
  );
}
