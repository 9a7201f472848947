import { appendFileSync, mkdirSync, rmSync } from 'node:fs';
import { messageOf } from '../../kernel/errors.ts';
import { maskSecrets, SecretMasker } from '../../kernel/secrets.ts';
import { clip, head, oneLine, plural, printable } from '../../kernel/text.ts';
import { type StoredEntry, segmentPath, type TranscriptEntry } from './transcript-files.ts';

type StreamKind = 'message' | 'output';

const FLUSH_AFTER = 200;
/** The most characters that one flush takes. Of a faster flood it keeps the end. */
const LARGEST_BURST = 256_000;
const LONGEST_ENTRY = 16_000;
const LONGEST_TITLE = 300;
/** Read beyond a limit, so that a credential which straddles it is still recognised. */
const MASKING_MARGIN = 500;

const SEGMENT_BYTES = 128 * 1024;
/** One MiB from the start and seven from the end. */
const KEPT_SEGMENTS = { first: 8, last: 56 };

/**
 * Writes what an agent does as text that is safe to show. Its cost in time, memory and disk is bounded
 * however much the agent prints, as only what survives a burst is cleaned, masked and written.
 */
export class TranscriptWriter {
  readonly #folder: string;
  readonly #warn: (problem: string) => void;
  readonly #masker = new SecretMasker();
  /** Only whole lines are written, as half a credential would not be recognised. */
  readonly #unfinished: Record<StreamKind, string> = { message: '', output: '' };
  #pending: TranscriptEntry[] = [];
  #pendingSize = 0;
  #dropped = 0;
  #timer: NodeJS.Timeout | undefined;
  #segment = 0;
  #segmentSize = 0;
  #isClosed = false;

  constructor(folder: string, warn: (problem: string) => void) {
    this.#folder = folder;
    this.#warn = warn;
  }

  /** Messages and output may come in pieces, which may end anywhere. */
  add(entry: TranscriptEntry): void {
    if (entry.kind === 'message' || entry.kind === 'output') {
      this.#stream(entry.kind, entry.text);
      return;
    }
    this.#finishLines();
    const title = entry.title && head(entry.title, LONGEST_TITLE + MASKING_MARGIN);
    this.#queue({ ...entry, title, text: head(entry.text, LONGEST_ENTRY + MASKING_MARGIN) });
  }

  #stream(kind: StreamKind, piece: string): void {
    const text = this.#unfinished[kind] + piece;
    // A progress bar redraws its line, and may never end it. A final CR may yet be followed by LF.
    const end = Math.max(text.lastIndexOf('\n'), text.lastIndexOf('\r', text.length - 2)) + 1;
    this.#unfinished[kind] = head(text.slice(end), LONGEST_ENTRY + MASKING_MARGIN);
    if (end > 0) this.#queue({ kind, text: text.slice(0, end) });
  }

  close(): void {
    this.#finishLines();
    this.#flush();
    this.#isClosed = true;
  }

  #finishLines(): void {
    for (const kind of ['message', 'output'] as const) {
      if (this.#unfinished[kind] !== '') this.#stream(kind, '\n');
    }
  }

  #queue(entry: TranscriptEntry): void {
    if (this.#isClosed) return;
    this.#pending.push(entry);
    this.#pendingSize += sizeOf(entry);
    while (this.#pendingSize > LARGEST_BURST && this.#pending.length > 1) {
      const size = sizeOf(this.#pending.shift());
      this.#pendingSize -= size;
      this.#dropped += size;
    }
    this.#timer ??= setTimeout(() => this.#flush(), FLUSH_AFTER);
  }

  #flush(): void {
    clearTimeout(this.#timer);
    const entries = inEntries(this.#pending);
    if (this.#dropped > 0) {
      const text = `About ${plural(this.#dropped, 'character')} came too fast to keep.`;
      entries.unshift({ kind: 'notice', text });
    }
    [this.#timer, this.#pending, this.#pendingSize, this.#dropped] = [undefined, [], 0, 0];
    try {
      for (const entry of entries) this.#append(this.#clean(entry));
    } catch (error) {
      this.#isClosed = true;
      this.#warn(`The rest of a transcript is not kept: ${messageOf(error)}`);
    }
  }

  #clean(entry: TranscriptEntry): StoredEntry {
    const title = entry.title && oneLine(entry.title);
    const text = printable(entry.text);
    const plain = shorten(title, text);
    const safe = shorten(title && maskSecrets(title), this.#masker.mask(text));
    const masked = safe.title === plain.title && safe.text === plain.text ? undefined : safe;
    return { ...entry, ...plain, masked, at: Date.now() };
  }

  #append(entry: StoredEntry): void {
    if (this.#segmentSize >= SEGMENT_BYTES) {
      this.#segment += 1;
      this.#segmentSize = 0;
      const surplus = this.#segment - KEPT_SEGMENTS.last;
      if (surplus >= KEPT_SEGMENTS.first)
        rmSync(segmentPath(this.#folder, surplus), { force: true });
    }
    // An agent's output may quote anything that it has read.
    if (this.#segmentSize === 0) mkdirSync(this.#folder, { recursive: true, mode: 0o700 });
    const line = `${JSON.stringify(entry)}\n`;
    appendFileSync(segmentPath(this.#folder, this.#segment), line);
    this.#segmentSize += Buffer.byteLength(line);
  }
}

/** An entry with no text still takes room. */
function sizeOf(entry: TranscriptEntry | undefined): number {
  return (entry?.text.length ?? 0) + (entry?.title?.length ?? 0) + 20;
}

function shorten(title: string | undefined, text: string) {
  const isCut = text.length > LONGEST_ENTRY;
  return {
    title: title && clip(title, LONGEST_TITLE),
    text: isCut ? `${clip(text, LONGEST_ENTRY)}\n` : text,
  };
}

/** Joins the pieces of a stream, and divides them again between lines so that none is too long. */
function inEntries(pending: TranscriptEntry[]): TranscriptEntry[] {
  const entries: TranscriptEntry[] = [];
  for (const entry of pending) {
    if (!isStreamed(entry)) entries.push(entry);
    for (const line of isStreamed(entry) ? entry.text.split(/(?<=\n|\r(?!\n))/) : []) {
      const last = entries.at(-1);
      const fits = last?.kind === entry.kind && last.text.length + line.length <= LONGEST_ENTRY;
      if (fits) last.text += line;
      else entries.push({ kind: entry.kind, text: head(line, LONGEST_ENTRY + MASKING_MARGIN) });
    }
  }
  return entries;
}

function isStreamed({ kind }: TranscriptEntry): boolean {
  return kind === 'message' || kind === 'output';
}
