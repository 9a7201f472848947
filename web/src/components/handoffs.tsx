import { useState } from 'react';
import type { Input, Result } from '../api/client.ts';
import { useRead } from '../api/queries.ts';
import { inWords } from '../format.ts';
import { Badge } from './badge.tsx';
import { Icon } from './icon.tsx';
import { Empty, Loaded } from './layout.tsx';
import { useMore } from './more.tsx';
import { Outline } from './outline.tsx';
import { Relative } from './time.tsx';

type Summary = Result<'list_handoffs'>['handoffs'][number];

const TONES = { complete: 'green', partial: 'blue', blocked: 'orange', failed: 'red' } as const;

export function Handoffs({ filter }: { filter: Input<'list_handoffs'> }) {
  const { limit, more } = useMore(20);
  return (
    <Loaded query={useRead('list_handoffs', { ...filter, limit })}>
      {({ handoffs, total }) =>
        handoffs.length === 0 ? (
          <Empty icon="file" title="No handoffs">
            An agent leaves one for its successor with <code>submit_handoff</code>.
          </Empty>
        ) : (
          <>
            <ol className="rows roomy">
              {handoffs.map((handoff) => (
                <Handoff key={handoff.handoff_id} handoff={handoff} />
              ))}
            </ol>
            {more(total)}
          </>
        )
      }
    </Loaded>
  );
}

export function Handoff({
  handoff,
  startsOpen = false,
}: {
  handoff: Summary;
  startsOpen?: boolean;
}) {
  const { handoff_id, agent, next_agent, next_action, status, created_at } = handoff;
  const [isOpen, setOpen] = useState(startsOpen);
  const whole = useRead('get_handoff', { handoff_id }, { enabled: isOpen });
  return (
    <li>
      <div className="row between">
        <h3>
          {agent} → {next_agent}
        </h3>
        <span className="row muted small">
          <Relative time={created_at} />
          <Badge tone={TONES[status]}>{inWords(status)}</Badge>
        </span>
      </div>
      <p className="verbatim">{next_action}</p>
      <details
        className="fold"
        open={startsOpen}
        onToggle={(event) => setOpen(event.currentTarget.open)}
      >
        <summary>
          <Icon name="file" />
          The whole of {handoff_id}
        </summary>
        {isOpen && (
          <Loaded query={whole}>
            {({ document }) => (
              <div className="stack">
                <Outline value={document} />
              </div>
            )}
          </Loaded>
        )}
      </details>
    </li>
  );
}
