import type { KeyboardEvent } from 'react';
import { Badge } from '../../components/badge.tsx';
import { describePlace } from '../../components/diff/notes.ts';
import { Icon } from '../../components/icon.tsx';
import { FlagMessage, type Proof } from '../../components/proof.tsx';
import { type Draft, type DraftPlace, useDraftPart } from './draft.ts';

export function FlagNote({ flag }: { flag: Proof['flags'][number] }) {
  return (
    <p className="notice flag" data-tone="orange">
      <Icon name="gate" />
      <span className="verbatim">
        <FlagMessage>{flag.message}</FlagMessage>
      </span>
    </p>
  );
}

export function SentComment(props: { reviewer: string; round: number; body: string }) {
  return (
    <div className="comment">
      <p className="small">
        <strong>{props.reviewer}</strong> <span className="muted">in round {props.round}</span>
      </p>
      <p className="verbatim">{props.body}</p>
    </div>
  );
}

export function DraftComment({ draft, place }: { draft: Draft; place: DraftPlace }) {
  const body = useDraftPart(draft, () => draft.bodyAt(place) ?? '');
  const where = `${describePlace(place)}${place.side === 'old' ? ', removed' : ''}`;
  const leave = (event: KeyboardEvent<HTMLTextAreaElement>) => {
    if (event.key !== 'Escape' && !(event.key === 'Enter' && (event.ctrlKey || event.metaKey)))
      return;
    const line = event.currentTarget.closest('tr')?.previousElementSibling;
    event.currentTarget.blur();
    line?.querySelector('button')?.focus();
    if (body.trim() === '') draft.removeComment(place);
  };
  return (
    <div className="comment" data-draft>
      <div className="row unwrapped small">
        <Badge tone="blue" meaning="Kept in this browser, and sent with your verdict.">
          Draft
        </Badge>
        <span className="id truncated">{where}</span>
        <button type="button" className="quiet pushed" onClick={() => draft.removeComment(place)}>
          Delete
        </button>
      </div>
      <textarea
        aria-label={`Your comment on ${where}`}
        placeholder="What should change here?"
        // biome-ignore lint/a11y/noAutofocus: an empty comment has just been asked for.
        autoFocus={body === ''}
        value={body}
        onChange={(event) => draft.setComment(place, event.target.value)}
        onKeyDown={leave}
      />
    </div>
  );
}
