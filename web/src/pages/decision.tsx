import { Link } from 'wouter';
import { DecisionById } from '../components/decision.tsx';
import { Page } from '../components/layout.tsx';

export function DecisionPage({ id }: { id: string }) {
  return (
    <Page title={id} above={<Link href="/">Needs you</Link>}>
      <DecisionById id={id} />
    </Page>
  );
}
