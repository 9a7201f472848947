import { useState } from 'react';
import type { Input, Result } from '../api/client.ts';
import { useRead } from '../api/queries.ts';
import { inWords } from '../format.ts';
import { Badge } from './badge.tsx';
import { Icon } from './icon.tsx';
import { Empty, Loaded, Output } from './layout.tsx';
import { Relative } from './time.tsx';

type Summary = Result<'list_handoffs'>['handoffs'][number];

const TONES = { complete: 'green', partial: 'blue', blocked: 'orange', failed: 'red' } as const;

export function Handoffs({ filter }: { filter: Input<'list_handoffs'> }) {
  return (
    <Loaded query={useRead('list_handoffs', filter)}>
      {({ handoffs }) =>
        handoffs.length === 0 ? (
          <Empty icon="file" title="No handoffs">
            An agent leaves one for its successor with <code>submit_handoff</code>.
          </Empty>
        ) : (
          <ol className="rows roomy">
            {handoffs.map((handoff) => (
              <Handoff key={handoff.handoff_id} handoff={handoff} />
            ))}
          </ol>
        )
      }
    </Loaded>
  );
}

export function Handoff({ handoff }: { handoff: Summary }) {
  const { handoff_id, agent, next_agent, next_action, status, created_at } = handoff;
  const [isOpen, setOpen] = useState(false);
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
      <details className="fold" onToggle={(event) => setOpen(event.currentTarget.open)}>
        <summary>
          <Icon name="file" />
          The whole of {handoff_id}
        </summary>
        {isOpen && (
          <Loaded query={whole}>
            {({ document }) => <Output>{JSON.stringify(document, null, 2)}</Output>}
          </Loaded>
        )}
      </details>
    </li>
  );
}
