import { useMemo, useSyncExternalStore } from 'react';
import { useRead } from '../../api/queries.ts';
import { describePlace, type Place } from '../../components/diff/notes.ts';
import { preference } from '../../preference.ts';

/** A line number means something only in the round that it was read in. */
export interface DraftPlace extends Place {
  round: number;
}

interface Words {
  summary: string;
  comments: (DraftPlace & { body: string })[];
}

const NOTHING = JSON.stringify({ summary: '', comments: [] } satisfies Words);

export function idOfComment({ round, side, line, path }: DraftPlace): string {
  return `draft-${round}-${side}-${line}-${encodeURIComponent(path)}`;
}

export type Draft = ReturnType<typeof openDraft>;

/** What a person has typed about a task and not yet sent. The browser keeps every keystroke. */
export function useDraft(taskId: string): Draft {
  const workspace = useRead('get_caller', {}).data?.workspace;
  return useMemo(() => openDraft(`review.${workspace}.${taskId}`), [workspace, taskId]);
}

function openDraft(name: string) {
  const stored = preference(name);
  const read = (): Words => JSON.parse(stored.get() ?? NOTHING);
  const change = (changes: Partial<Words>) => {
    const text = JSON.stringify({ ...read(), ...changes });
    stored.set(text === NOTHING ? null : text);
  };
  const isAt = (place: DraftPlace) => (other: DraftPlace) =>
    idOfComment(other) === idOfComment(place);
  return {
    read,
    subscribe: stored.subscribe,
    bodyAt: (place: DraftPlace) => read().comments.find(isAt(place))?.body,
    setSummary: (summary: string) => change({ summary }),
    setComment(place: DraftPlace, body: string): void {
      const { comments } = read();
      const index = comments.findIndex(isAt(place));
      const comment = { ...place, body };
      change({ comments: index === -1 ? [...comments, comment] : comments.with(index, comment) });
    },
    removeComment(place: DraftPlace): void {
      change({ comments: read().comments.filter((comment) => !isAt(place)(comment)) });
    },
    /** What was typed while the verdict was on its way is kept. */
    forget(sent: Words): void {
      const { summary, comments } = read();
      change({
        summary: summary === sent.summary ? '' : summary,
        comments: comments.filter((one) => sent.comments.find(isAt(one))?.body !== one.body),
      });
    },
  };
}

/** Renders again only when the chosen part changes, so that typing does not redraw the diff. */
export function useDraftPart<Part>(draft: Draft, choose: (words: Words) => Part): Part {
  const text = useSyncExternalStore(draft.subscribe, () => JSON.stringify(choose(draft.read())));
  return useMemo(() => JSON.parse(text), [text]);
}

/** The draft as a verdict on this round. Comments on other rounds go into its summary. */
export function toVerdict({ summary, comments }: Words, shownRound: number) {
  const written = comments.filter(({ body }) => body.trim() !== '');
  const carried = written
    .filter(({ round }) => round !== shownRound)
    .map((comment) => `On ${describePlace(comment)} in round ${comment.round}: ${comment.body}`);
  return {
    summary: [summary, ...carried].join('\n\n').trim(),
    comments: written.flatMap(({ round, side, ...comment }) =>
      // With no side, a comment on a whole file finds a deleted one too.
      round === shownRound ? { ...comment, ...(comment.line !== null && { side }) } : [],
    ),
  };
}
