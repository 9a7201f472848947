import { Link } from 'wouter';
import { pathTo } from '../../address.ts';
import type { Result } from '../../api/client.ts';
import { Badge, LookBadge } from '../../components/badge.tsx';
import { Icon } from '../../components/icon.tsx';
import { Panel } from '../../components/layout.tsx';
import { FlagMessage, FlagsBadge } from '../../components/proof.tsx';
import { STANDINGS } from '../../components/standing.tsx';
import { countOf, formatMoment, formatMoney, formatNumber } from '../../format.ts';

type Summary = NonNullable<Result<'get_status'>['recap']>;

const OPEN_LANDINGS = 5;

/** The morning after: what to look at first, what is flagged, what landed and what it cost. */
export function Recap({ recap }: { recap: Summary }) {
  const { landed, landed_total, flagged, flagged_total, look_first, spent } = recap;
  // With nothing landed, the inbox below says all that there is to say.
  if (landed_total === 0) return null;
  const cost = spent.cost_usd === null ? 'cost unknown' : `${formatMoney(spent.cost_usd)} spent`;
  return (
    <Panel title="While you were away" aside={`Since ${formatMoment(recap.since)}`}>
      <p className="headline">
        <strong>{formatNumber(landed_total)}</strong>
        <span className="muted">
          {' '}
          landed, {formatNumber(flagged_total)} flagged, {cost}
        </span>
      </p>
      {look_first.length > 0 && (
        <div className="points">
          <h3 className="muted small">Look at first</h3>
          <ul>
            {look_first.map(({ task_id, decision_id, why, command }) => (
              <li key={command}>
                <Link href={decision_id ? pathTo('decisions', decision_id) : diffOf(task_id ?? '')}>
                  {why}
                </Link>
              </li>
            ))}
          </ul>
        </div>
      )}
      <Works title="Flagged" works={flagged} total={flagged_total} isOpen={false} />
      <Works
        title="Landed"
        works={landed}
        total={landed_total}
        isOpen={landed_total <= OPEN_LANDINGS}
      />
    </Panel>
  );
}

function diffOf(taskId: string): string {
  return `${pathTo('tasks', taskId)}?tab=diff`;
}

interface WorksProps {
  title: string;
  works: Summary['landed'];
  total: number;
  isOpen: boolean;
}

function Works({ title, works, total, isOpen }: WorksProps) {
  if (total === 0) return null;
  return (
    <details className="fold" open={isOpen}>
      <summary>
        <Icon name="chevron" />
        {title} <span className="muted">{formatNumber(total)}</span>
      </summary>
      <div className="stack">
        <ul className="rows">
          {works.map((work) => (
            <Work key={work.task_id} work={work} />
          ))}
        </ul>
        {total > works.length && (
          <Link href="/board">and {formatNumber(total - works.length)} more</Link>
        )}
      </div>
    </details>
  );
}

function Work({ work }: { work: Summary['landed'][number] }) {
  const { task_id, status, flags, files, approved_by } = work;
  const words = flags[0] ?? work.notes;
  return (
    <li>
      <div className="row">
        <Link href={diffOf(task_id)} className="task-link">
          <span className="id">{task_id}</span> {work.title}
        </Link>
        <span className="row muted small pushed">
          {files !== null && countOf(files, 'file')}
          <FlagsBadge count={flags.length} />
          {approved_by && <Badge meaning={`By ${approved_by}.`}>Approved</Badge>}
          <LookBadge
            look={STANDINGS[status === 'in_review' ? status : (work.evidence ?? 'none')]}
          />
        </span>
      </div>
      {words && (
        <p className="muted small truncated">
          <FlagMessage>{words}</FlagMessage>
        </p>
      )}
    </li>
  );
}
