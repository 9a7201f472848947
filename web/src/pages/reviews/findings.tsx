import { useState } from 'react';
import { LookBadge } from '../../components/badge.tsx';
import { describePlace } from '../../components/diff/notes.ts';
import { Icon } from '../../components/icon.tsx';
import { Output, Panel } from '../../components/layout.tsx';
import { Points } from '../../components/points.tsx';
import { FlagMessage, ProofBadges } from '../../components/proof.tsx';
import { Prose } from '../../components/prose.tsx';
import { Relative } from '../../components/time.tsx';
import { countOf } from '../../format.ts';
import type { Round, Verdict } from './rounds.ts';

const SHOWN_FLAGS = 4;

const VERDICTS = {
  approve: { label: 'Approved', tone: 'green', icon: 'check' },
  revise: { label: 'Sent back', tone: 'blue', icon: 'undo' },
} as const;

/** What proof found in one round, and what the author had to say. */
export function Findings({ round, onFlag }: { round: Round; onFlag(index: number): void }) {
  const { proof, explanation, notes, author } = round;
  const [showsAll, setShowsAll] = useState(false);
  const flags = proof?.flags ?? [];
  const none = proof ? 'No flags' : 'Proof was not run';
  return (
    <Panel
      title={flags.length > 0 ? countOf(flags.length, 'flag') : none}
      aside={<ProofBadges proof={proof} />}
    >
      <ul className="flags">
        {(showsAll ? flags : flags.slice(0, SHOWN_FLAGS)).map(({ path, line, message }, index) => (
          <li key={index} className="notice flag" data-tone="orange">
            <Icon name="gate" />
            <span className="verbatim">
              <FlagMessage>{message}</FlagMessage>{' '}
              {path !== null && round.files.includes(path) ? (
                <button type="button" className="place" onClick={() => onFlag(index)}>
                  {describePlace({ path, line })}
                </button>
              ) : (
                path && <code>{describePlace({ path, line })}</code>
              )}
            </span>
          </li>
        ))}
      </ul>
      {flags.length > SHOWN_FLAGS && !showsAll && (
        <button type="button" className="quiet more" onClick={() => setShowsAll(true)}>
          Show all {flags.length}
        </button>
      )}
      <Said by={`${author} explains`} words={explanation} />
      <Said by={`Notes from ${author}`} words={notes} />
      <Points title="Approving it adds these tasks" items={round.follow_ups} />
    </Panel>
  );
}

function Said({ by, words }: { by: string; words: string | null }) {
  return (
    words && (
      <div>
        <h3 className="muted small">{by}</h3>
        <Prose>{words}</Prose>
      </div>
    )
  );
}

/** Every verdict on these rounds, the latest first. */
export function Verdicts({ rounds }: { rounds: Round[] }) {
  const given = rounds.flatMap(({ round, verdicts }) =>
    verdicts.map((verdict) => ({ round, verdict })),
  );
  if (given.length === 0) return null;
  return (
    <Panel title="Verdicts">
      <ol className="rows">
        {given.toReversed().map(({ round, verdict }) => (
          <GivenVerdict
            key={`${round} ${verdict.by} ${verdict.at}`}
            round={round}
            verdict={verdict}
          />
        ))}
      </ol>
    </Panel>
  );
}

function GivenVerdict({ round, verdict }: { round: number; verdict: Verdict }) {
  return (
    <li className="given">
      <div className="row small">
        <LookBadge look={VERDICTS[verdict.verdict]} />
        <strong>{verdict.reviewer}</strong>
        <span className="muted">
          {verdict.by === 'agent' && 'an agent, '}round {round}, <Relative time={verdict.at} />
        </span>
      </div>
      {verdict.summary && <p className="verbatim">{verdict.summary}</p>}
      {verdict.comments.map((comment, index) => (
        <details key={index} className="fold">
          <summary>
            <Icon name="chevron" />
            <span className="verbatim">
              <span className="id">{describePlace(comment)}</span> {comment.body}
            </span>
          </summary>
          {comment.excerpt && <Output>{comment.excerpt}</Output>}
        </details>
      ))}
    </li>
  );
}
