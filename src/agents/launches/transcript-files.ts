import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import type { Context } from '../../engine/context.ts';

// A transcript is a folder of numbered segments, each with one JSON entry to a line. A segment is
// small enough to send whole, and the middle of a long transcript is dropped by deleting segments.

export const ENTRY_KINDS = [
  'prompt',
  'message',
  'tool',
  'edit',
  'result',
  'output',
  'check',
  'notice',
] as const;

export interface TranscriptEntry {
  kind: (typeof ENTRY_KINDS)[number];
  /** One line: a tool and its target, an edited file, or a check and its verdict. */
  title?: string | undefined;
  text: string;
  failed?: boolean | undefined;
}

export interface StoredEntry extends TranscriptEntry {
  at: number;
  /** What to show instead to those who may not see credentials, if the entry has any. */
  masked?: Pick<TranscriptEntry, 'title' | 'text'> | undefined;
}

export interface Position {
  segment: number;
  /** In bytes. */
  offset: number;
}

export interface Excerpt {
  entries: StoredEntry[];
  /** Entries between the position that was asked for and these were passed over. */
  hasGap: boolean;
  next: Position;
  hasMore: boolean;
}

/** How many segments back a reader starts who wants only what is recent. */
const RECENT_SEGMENTS = 2;

export function transcriptFolder(ctx: Context, launchId: string): string {
  return join(ctx.repository.stateDir, 'transcripts', basename(launchId));
}

export function segmentPath(folder: string, segment: number): string {
  return join(folder, `${segment}.jsonl`);
}

export function listSegments(folder: string): number[] {
  const names = existsSync(folder) ? readdirSync(folder) : [];
  return names
    .flatMap((name) => /^(\d+)\.jsonl$/.exec(name)?.[1] ?? [])
    .map(Number)
    .sort((a, b) => a - b);
}

/** Reads from a position to the end of one segment. */
export function readExcerpt(folder: string, from: Position, onlyRecent: boolean): Excerpt {
  const ahead = listSegments(folder).filter((segment) => segment >= from.segment);
  const [segment, ...later] = onlyRecent ? ahead.slice(-RECENT_SEGMENTS) : ahead;
  if (segment === undefined) return { entries: [], hasGap: false, next: from, hasMore: false };

  const hasGap = segment > from.segment;
  const offset = hasGap ? 0 : from.offset;
  const rest = readSegment(folder, segment).subarray(offset);
  // The last line may be half written.
  const whole = rest.subarray(0, rest.lastIndexOf('\n') + 1);
  const entries = whole.toString().split('\n').flatMap(parseEntry);
  const hasMore = later.length > 0;
  const next = hasMore
    ? { segment: segment + 1, offset: 0 }
    : { segment, offset: offset + whole.length };
  return { entries, hasGap, next, hasMore };
}

/** The runner may have dropped it since it was listed. */
function readSegment(folder: string, segment: number): Buffer {
  try {
    return readFileSync(segmentPath(folder, segment));
  } catch (error) {
    if (existsSync(segmentPath(folder, segment))) throw error;
    return Buffer.alloc(0);
  }
}

function parseEntry(line: string): StoredEntry[] {
  try {
    const entry: StoredEntry = JSON.parse(line);
    return typeof entry.text === 'string' ? [entry] : [];
  } catch {
    return [];
  }
}
