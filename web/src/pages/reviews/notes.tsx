import type { Note } from '../../components/diff/notes.ts';
import { FlagNote, SentComment } from './comments.tsx';
import type { Round } from './rounds.ts';

export function idOfFlag(index: number): string {
  return `flag-${index}`;
}

/** The flags and comments of a round. In a diff from `since`, that round's lines are the old side. */
export function notesOn(round: Round, since: Round | undefined): Note[] {
  const flags = (round.proof?.flags ?? []).flatMap((flag, index): Note[] => {
    const { path, side = 'new' } = flag;
    const content = <FlagNote flag={flag} />;
    const line = since && side === 'old' ? null : flag.line;
    return path === null ? [] : [{ id: idOfFlag(index), path, line, side, content }];
  });
  const earlier = (since ? commentsOn(since) : []).map(
    (note): Note => ({ ...note, side: 'old', line: note.side === 'new' ? note.line : null }),
  );
  const own = commentsOn(round).map((note) =>
    since && note.side === 'old' ? { ...note, line: null } : note,
  );
  return [...flags, ...earlier, ...own];
}

function commentsOn({ round, verdicts }: Round): Note[] {
  return verdicts
    .flatMap(({ reviewer, comments }) => comments.map((comment) => ({ reviewer, ...comment })))
    .map(({ path, line, side, reviewer, body }, index) => ({
      id: `comment-${round}-${index}`,
      path,
      line,
      side,
      content: <SentComment reviewer={reviewer} round={round} body={body} />,
    }));
}
