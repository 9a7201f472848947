import { refused } from '../../../kernel/errors.ts';

/** Gives the text of a file, named from the top of the repository: from disk, or from a version. */
export type ReadFile = (path: string) => string;

export interface SpecPart {
  /** The part's path as Baton spells it. */
  path: string;
  /** Text, or data with as many of its references resolved as fit in `room` characters of JSON. */
  content(room: number): unknown;
  /** The paths one level down, for a part that is too large to show. */
  children: string[];
}

/** A parsed spec of any type. */
export interface SpecDocument {
  /** The paths that people mostly want: operations, models, exports or headings. */
  outline: string[];
  /** The empty path is the whole spec. */
  find(path: string): SpecPart | undefined;
  /** Checks that are too slow for every read. Throws if the spec is broken; returns warnings. */
  verify?(): Promise<string[]>;
}

export interface Location {
  file: string;
  line?: number | undefined;
}

export function formatLocation({ file, line }: Location): string {
  return line === undefined ? file : `${file}:${line}`;
}

export function brokenSpec(location: Location, problem: string) {
  const message = `${formatLocation(location)}: ${problem.replace(/\.$/, '')}. Nothing was stored.`;
  return refused('INVALID_SPEC', message, { ...location });
}

export function textPart(path: string, text: string): SpecPart {
  return { path, content: () => text, children: [] };
}
