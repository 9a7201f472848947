import { type ChangedFile, sourcesOf } from '../change.ts';
import { pairOff } from '../pairing.ts';
import { testItemsIn } from '../source/embedded-tests.ts';
import {
  contains,
  type Language,
  lineAround,
  type Source,
  spansWithin,
  textOf,
  unformatted,
} from '../source/lexing.ts';

/** One place where a pattern matches. */
export interface Mark {
  source: Source;
  offset: number;
  text: string;
}

export type Patterns = Partial<Record<Language, RegExp[]>>;

/** Code that nobody wrote for this task. */
const GENERATED =
  /(^|\/)(vendor|node_modules|third_party|dist|generated)\/|\.min\.js$|\.pb\.go$|_pb2\.py$/;

/** No file is searched further, so that no input makes the rules slow. */
const MOST_MARKS = 500;

function matches(source: Source, text: string, patterns: Patterns): Mark[] {
  if (GENERATED.test(source.path)) return [];
  return (patterns[source.language] ?? []).flatMap((pattern) =>
    [...text.matchAll(pattern)].map(({ 0: found, index: offset }) => ({
      source,
      offset,
      text: source.text.slice(offset, offset + found.length),
    })),
  );
}

/** The patterns see `"   "` for every string, and no comments. */
export function inCode(source: Source, patterns: Patterns): Mark[] {
  return matches(source, source.code, patterns).slice(0, MOST_MARKS);
}

/** The patterns see strings as they are, but must start in code. */
export function inCodeWithStrings(source: Source, patterns: Patterns): Mark[] {
  return matches(source, source.text, patterns)
    .filter(({ offset }) => source.code[offset] !== ' ')
    .slice(0, MOST_MARKS);
}

export function inComments(source: Source, patterns: Patterns): Mark[] {
  const isInComment = ({ offset }: Mark) => {
    const comment = spansWithin(source.comments, { start: offset - 5000, end: offset + 1 }).at(-1);
    return comment !== undefined && contains(comment, offset);
  };
  return matches(source, source.text, patterns).filter(isInComment).slice(0, MOST_MARKS);
}

/** Leaves out the marks among a source file's own tests. */
export function outsideTests(source: Source, marks: Mark[]): Mark[] {
  const items = marks.length > 0 ? testItemsIn(source) : [];
  return marks.filter(({ offset }) => !items.some((item) => contains(item, offset)));
}

export function lineOf({ source, offset }: Mark, view: 'text' | 'code' = 'text'): string {
  return textOf(source[view], lineAround(source.text, offset));
}

/** The marks that the change has more of. One that has moved, even to another file, is not new. */
export function addedMarks(
  files: readonly ChangedFile[],
  find: (source: Source) => Mark[],
): Mark[] {
  const after = sourcesOf(files, 'after').flatMap(find);
  if (after.length === 0) return [];
  return pairOff(sourcesOf(files, 'before').flatMap(find), after, [
    (mark) => unformatted(mark.source.text.slice(mark.offset - 80, mark.offset + 160)),
    (mark) => unformatted(lineOf(mark)),
    (mark) => unformatted(mark.text),
  ]).added;
}

export function inEveryLanguage(...patterns: RegExp[]): Patterns {
  const all = patterns;
  return { javascript: all, python: all, go: all, rust: all, java: all, ruby: all };
}
