import { useQuery } from '@tanstack/react-query';
import { type ReactNode, useEffect, useMemo, useRef, useState } from 'react';
import { useRights } from '../../api/queries.ts';
import { Choices } from '../../components/controls.tsx';
import { readingDiff } from '../../components/diff/file.tsx';
import { type Commenting, type Note, reveal } from '../../components/diff/notes.ts';
import { DiffViewer } from '../../components/diff/viewer.tsx';
import { Loaded, Panel } from '../../components/layout.tsx';
import { useKeys } from '../../keys.ts';
import { DraftComment } from './comments.tsx';
import { type Draft, type DraftPlace, idOfComment, useDraft, useDraftPart } from './draft.ts';
import { Findings, Verdicts } from './findings.tsx';
import { idOfFlag, notesOn } from './notes.tsx';
import './review.css';
import type { Reading } from './rounds.ts';
import { VerdictBar } from './verdict-bar.tsx';

interface SubmissionProps {
  reading: Reading;
  /** Shown beside the flags. */
  aside?: ReactNode;
  onVerdict?: () => void;
}

/** One round of a task's work, with all that is needed to judge it. */
export function Submission(props: SubmissionProps) {
  return <OneRound key={props.reading.round.claim_id} {...props} />;
}

function OneRound({ reading, aside, onVerdict }: SubmissionProps) {
  const { review, rounds, round } = reading;
  const { task_id } = review;
  const { mayDecide } = useRights();
  const draft = useDraft(task_id);

  const previous = rounds[round.round - 2];
  const canCompare = Boolean(previous?.submission_id && round.submission_id);
  // Whoever has not judged the last round has not read it, and needs the whole change.
  const wasRead = previous?.verdicts.some(({ by }) => by === 'person');
  const [view, setView] = useState(canCompare && wasRead ? 'since' : 'whole');
  const since = view === 'since' ? previous : undefined;
  const request = round.submission_id
    ? { task_id, submission_id: round.submission_id, since: since?.submission_id ?? undefined }
    : { task_id, claim_id: round.claim_id };
  const diff = useQuery(readingDiff(request));
  const showFlag = useFlags(round.proof?.flags ?? [], diff.data !== undefined, () =>
    setView('whole'),
  );

  const drafts = useDraftPart(draft, ({ comments }) => comments.map(({ body, ...place }) => place));
  const isInDiff = (place: DraftPlace) =>
    place.round === round.round &&
    !(since && place.side === 'old') &&
    diff.data?.files.some(({ path }) => path === place.path);
  const mine = mayDecide ? drafts : [];
  const draftNotes = mine.filter(isInDiff).map((place): Note => {
    return {
      ...place,
      id: idOfComment(place),
      content: <DraftComment draft={draft} place={place} />,
    };
  });
  const takesComments =
    mayDecide && round.round === review.round && ['in_review', 'complete'].includes(review.status);
  const commenting = useCommenting(draft, round.round, !since);
  const views = [
    ['since', `Since round ${round.round - 1}`],
    ['whole', 'Whole change'],
  ] as const;

  return (
    <>
      {review.edited.length > 0 && (
        <p className="notice" data-tone="amber">
          The task was edited after this work was done: {review.edited.join(', ')}.
        </p>
      )}
      <div className="dossier">
        <Findings round={round} onFlag={showFlag} />
        {aside}
        <Verdicts rounds={rounds.slice(0, round.round)} />
      </div>
      <Loaded query={diff}>
        {({ files }) => (
          <>
            <OtherDrafts draft={draft} places={mine.filter((place) => !isInDiff(place))} />
            <DiffViewer
              key={view}
              request={request}
              files={files}
              notes={[...notesOn(round, since), ...draftNotes]}
              commenting={takesComments ? commenting : undefined}
            >
              {canCompare && (
                <Choices label="What to compare" value={view} choices={views} onChange={setView} />
              )}
            </DiffViewer>
          </>
        )}
      </Loaded>
      <div className="dock">
        <News reading={reading} />
        {mayDecide && (
          <VerdictBar
            reading={reading}
            draft={draft}
            isDiffShown={diff.data !== undefined}
            onSent={onVerdict}
          />
        )}
      </div>
    </>
  );
}

/** Goes to a flag's line, on request or with `f`. Only the whole change is sure to have that line. */
function useFlags(flags: { path: string | null }[], isDiffShown: boolean, showWhole: () => void) {
  const [wanted, setWanted] = useState<number>();
  const last = useRef(-1);
  useEffect(() => {
    if (wanted === undefined || !isDiffShown) return;
    reveal(idOfFlag(wanted));
    setWanted(undefined);
  }, [wanted, isDiffShown]);
  const show = (index: number | undefined) => {
    if (index === undefined) return;
    last.current = index;
    showWhole();
    setWanted(index);
  };
  const placed = flags.flatMap(({ path }, index) => (path === null ? [] : index));
  useKeys({ f: () => show(placed.find((index) => index > last.current) ?? placed[0]) });
  return show;
}

function useCommenting(draft: Draft, round: number, takesOldSide: boolean): Commenting {
  return useMemo(
    () => ({
      takesOldSide,
      start(line) {
        const place = { ...line, round };
        if (draft.bodyAt(place) === undefined) draft.setComment(place, '');
        else document.getElementById(idOfComment(place))?.querySelector('textarea')?.focus();
      },
    }),
    [draft, round, takesOldSide],
  );
}

/** Comments that will be sent, and whose lines are not in the diff on show. */
function OtherDrafts({ draft, places }: { draft: Draft; places: DraftPlace[] }) {
  if (places.length === 0) return null;
  return (
    <Panel title="Your other comments" aside="They are sent with your verdict too">
      {places.map((place) => (
        <DraftComment key={idOfComment(place)} draft={draft} place={place} />
      ))}
    </Panel>
  );
}

/** Says that what is on the screen is no longer the latest. */
function News({ reading: { review, round, taskVersion, show } }: { reading: Reading }) {
  const isSuperseded = round.round < review.round;
  if (!isSuperseded && taskVersion === review.task_version) return null;
  return (
    <div className="notice row between" data-tone="blue" role="status">
      {isSuperseded
        ? `This is round ${round.round}. ${review.author} has since submitted round ${review.round}.`
        : 'The task was edited while you were reading. Read it again before you decide.'}
      <button type="button" onClick={() => show(review.round)}>
        {isSuperseded ? `Show round ${review.round}` : 'I have read it'}
      </button>
    </div>
  );
}
