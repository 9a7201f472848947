import { useLayoutEffect, useRef, useState } from 'react';
import { Badge } from '../../components/badge.tsx';
import { Icon } from '../../components/icon.tsx';
import { Loading, Problem } from '../../components/layout.tsx';
import { Relative } from '../../components/time.tsx';
import { inWords } from '../../format.ts';
import { TranscriptEntry } from './entries.tsx';
import { type Launch, useFeed } from './feed.ts';
import './transcript.css';

/** A reader who is this near the end is following, and is kept there. */
const NEAR_THE_END = 40;

/** One launch. Its transcript is read only while it is unfolded. */
export function LaunchFold({ launch, startsOpen }: { launch: Launch; startsOpen: boolean }) {
  const [isOpen, setOpen] = useState(startsOpen);
  const { worker_id, role, state, resumed, outcome } = launch;
  return (
    <details
      className="fold launch"
      open={isOpen}
      onToggle={(event) => setOpen(event.currentTarget.open)}
    >
      <summary>
        <Icon name="chevron" />
        <strong>{worker_id}</strong>
        {role !== 'worker' && <Badge>{inWords(role)}</Badge>}
        {resumed && <Badge meaning="It continues the earlier conversation">Resumed</Badge>}
        {state === 'running' && (
          <Badge tone="violet" icon="running">
            At work
          </Badge>
        )}
        <span className="muted small truncated outcome" title={outcome ?? undefined}>
          {outcome}
        </span>
        <span className="muted small">
          <Relative time={launch.started_at} />
        </span>
      </summary>
      {isOpen && <Log launch={launch} />}
    </details>
  );
}

function Log({ launch: { launch_id, worker_id, activity } }: { launch: Launch }) {
  const { entries, isPartial, isLoaded, unavailable, error } = useFeed(launch_id);
  const log = useRef<HTMLDivElement>(null);
  const isFollowing = useRef(true);
  useLayoutEffect(() => {
    if (entries.length > 0 && isFollowing.current)
      log.current?.scrollTo(0, log.current.scrollHeight);
  }, [entries]);
  if (!isLoaded) return error ? <Problem error={error} /> : <Loading />;
  if (unavailable) {
    return (
      <p className="notice" data-tone="neutral">
        {unavailable} {activity && `Last seen: ${activity}`}
      </p>
    );
  }
  return (
    <div
      ref={log}
      className="transcript"
      role="log"
      aria-live="off"
      aria-label={`Transcript of ${worker_id}`}
      // biome-ignore lint/a11y/noNoninteractiveTabindex: a region that scrolls must be focusable.
      tabIndex={0}
      onScroll={({ currentTarget: { scrollHeight, scrollTop, clientHeight } }) => {
        isFollowing.current = scrollHeight - scrollTop - clientHeight < NEAR_THE_END;
      }}
    >
      {isPartial && (
        <p className="muted small">
          This is the end of it. <code>baton watch {launch_id}</code> prints all that is kept.
        </p>
      )}
      {entries.map((entry) => (
        <TranscriptEntry key={entry.key} entry={entry} />
      ))}
    </div>
  );
}
