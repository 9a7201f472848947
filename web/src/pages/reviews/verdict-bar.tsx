import { useEffect, useRef, useState } from 'react';
import { useChange } from '../../api/queries.ts';
import { Icon } from '../../components/icon.tsx';
import { Problem } from '../../components/layout.tsx';
import { announce } from '../../components/toasts.tsx';
import { countOf } from '../../format.ts';
import { useKeys } from '../../keys.ts';
import { type Draft, toVerdict, useDraftPart } from './draft.ts';
import type { Reading } from './rounds.ts';

/** A verdict leads to the next review, where the second half of a double click must do nothing. */
const ARMING_DELAY = 600;

interface VerdictBarProps {
  reading: Reading;
  draft: Draft;
  /** Nothing can be approved before its diff is on the screen. */
  isDiffShown: boolean;
  onSent: (() => void) | undefined;
}

export function VerdictBar({ reading, draft, isDiffShown, onSent }: VerdictBarProps) {
  const { review, round } = reading;
  const { task_id, status } = review;
  const words = useDraftPart(draft, (all) => all);
  const verdict = toVerdict(words, round.round);
  const hasWords = verdict.summary !== '' || verdict.comments.length > 0;
  const changes = { approve: useChange('approve_work'), revise: useChange('revise_work') };
  const [error, setError] = useState<Error | null>(null);
  const summaryBox = useRef<HTMLTextAreaElement>(null);
  const isSending = useRef(false);
  const isArmed = useArming(isDiffShown);

  const isLatest = round.round === review.round;
  const takesVerdict = isLatest && (status === 'in_review' || status === 'complete');
  const isReady =
    takesVerdict && isArmed && !changes.approve.isPending && !changes.revise.isPending;

  const send = (kind: keyof typeof changes) => {
    if (!isReady || isSending.current) return;
    isSending.current = true;
    setError(null);
    const seen = {
      submission_id: round.submission_id ?? undefined,
      task_version: reading.taskVersion,
    };
    // The draft is forgotten even if the person has left the page by then.
    const sending = changes[kind].mutateAsync(
      { task_id, ...seen, ...verdict },
      { onSuccess: () => onSent?.() },
    );
    sending
      .then(({ message, warnings }) => {
        draft.forget(words);
        announce(
          `${kind === 'approve' ? 'Approved' : 'Sent back'} ${task_id}. ${message}`,
          warnings,
        );
      }, setError)
      .finally(() => {
        isSending.current = false;
      });
  };
  const approve = status === 'in_review' ? () => send('approve') : undefined;
  const sendBack = () => (hasWords ? send('revise') : summaryBox.current?.focus());
  useKeys({ 'Shift+a': approve, 'Shift+r': sendBack });

  if (!takesVerdict && !hasWords && !error) return null;
  return (
    <section className="verdict-bar" aria-label="Your verdict">
      <Problem error={error} />
      {!takesVerdict && (
        <p className="muted small">
          This round takes no verdict now. What you typed is kept for the next.
        </p>
      )}
      <textarea
        ref={summaryBox}
        aria-label="Summary"
        placeholder="Comment here, or on a line number"
        rows={1}
        value={words.summary}
        onChange={(event) => draft.setSummary(event.target.value)}
        onKeyDown={(event) => event.key === 'Escape' && event.currentTarget.blur()}
      />
      <button
        type="button"
        disabled={!isReady || !hasWords}
        aria-keyshortcuts="Shift+R"
        onClick={sendBack}
      >
        <Icon name="undo" />
        Send back
        {verdict.comments.length > 0 && ` with ${countOf(verdict.comments.length, 'comment')}`}
        <kbd aria-hidden>⇧R</kbd>
      </button>
      {approve && (
        <button
          type="button"
          className="primary"
          disabled={!isReady}
          aria-keyshortcuts="Shift+A"
          onClick={approve}
        >
          <Icon name="check" />
          Approve
          <kbd aria-hidden>⇧A</kbd>
        </button>
      )}
    </section>
  );
}

function useArming(isDiffShown: boolean): boolean {
  const [isArmed, setArmed] = useState(false);
  useEffect(() => {
    if (!isDiffShown) return undefined;
    const timer = setTimeout(() => setArmed(true), ARMING_DELAY);
    return () => clearTimeout(timer);
  }, [isDiffShown]);
  return isArmed;
}
