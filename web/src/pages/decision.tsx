import { Link } from 'wouter';
import { useRead } from '../api/queries.ts';
import { DecisionCard } from '../components/decision.tsx';
import { Loaded, Page } from '../components/layout.tsx';

export function DecisionPage({ id }: { id: string }) {
  return (
    <Page title={id} above={<Link href="/">Needs you</Link>}>
      <Loaded query={useRead('get_decision', { decision_id: id })}>
        {(decision) => <DecisionCard decision={decision} />}
      </Loaded>
    </Page>
  );
}
