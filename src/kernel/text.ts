import { stripVTControlCharacters } from 'node:util';
import { distance } from 'fastest-levenshtein';

const JOINS_PREVIOUS = /^[\p{Mark}\p{Emoji_Modifier}\p{Surrogate}\u200d]/u;

/** Whether a cut before this position would split a character from its accent, or an emoji. */
function splitsCharacter(text: string, position: number): boolean {
  return JOINS_PREVIOUS.test(text.slice(position, position + 2)) || text[position - 1] === '\u200d';
}

/** At most `length` code units from the start, in whole characters. */
export function head(text: string, length: number): string {
  if (text.length <= length) return text;
  let end = Math.max(0, length);
  while (end > 0 && splitsCharacter(text, end)) end -= 1;
  return text.slice(0, end);
}

/** At most `length` code units from the end, in whole characters. */
export function tail(text: string, length: number): string {
  if (text.length <= length) return text;
  let start = text.length - Math.max(0, length);
  while (start < text.length && splitsCharacter(text, start)) start += 1;
  return text.slice(start);
}

/** Shortens to `length`, with an ellipsis where text was cut. */
export function clip(text: string, length: number): string {
  return text.length <= length ? text : `${head(text, length - 1).trimEnd()}…`;
}

export function clipStart(text: string, length: number): string {
  return text.length <= length ? text : `…${tail(text, length - 1)}`;
}

/** Keeps the start and, less of it, the end. */
export function clipMiddle(text: string, length: number): string {
  if (text.length <= length) return text;
  const fromEnd = Math.floor(length / 3);
  return `${head(text, length - fromEnd - 3)}\n…\n${tail(text, fromEnd)}`;
}

/** Removes escape sequences and control characters, which could repaint a terminal. */
export function printable(text: string): string {
  return stripVTControlCharacters(text)
    .replace(/\r\n?/g, '\n')
    .replace(/[^\P{Control}\n\t]/gu, '');
}

/** Neither database stores a NUL or half a character, though JSON and YAML can spell both. */
export function storable(text: string): string {
  return text.replace(/\r\n?/g, '\n').replace(/[\0\p{Surrogate}]/gu, '\ufffd');
}

export function oneLine(text: string): string {
  return printable(text).replace(/\s+/g, ' ').trim();
}

/** `1 task`, `2 tasks`, `1,200 tasks`. */
export function plural(count: number, singular: string, many = `${singular}s`): string {
  // toLocaleString would load ICU's number data, which costs every command several milliseconds.
  const digits = String(count).replace(/\B(?=(\d{3})+$)/g, ',');
  return `${digits} ${count === 1 ? singular : many}`;
}

/** `a, b, c and 4 more`. */
export function listSome(items: readonly string[], most = 5): string {
  const shown = items.slice(0, most).join(', ');
  return items.length > most ? `${shown} and ${items.length - most} more` : shown;
}

/** Lower-case letters and digits joined by hyphens: safe as a file or branch name. May be empty. */
export function slugify(text: string, length = 40): string {
  const words = text
    .normalize('NFKC')
    .toLowerCase()
    .match(/[\p{Letter}\p{Number}]+/gu);
  return head((words ?? []).join('-'), length).replace(/-$/, '');
}

/** Edit distance, except that two swapped letters count as one typing mistake and not as two. */
function typoDistance(one: string, other: string): number {
  const edits = distance(one, other);
  const lettersOf = (text: string) => [...text].sort().join('');
  return edits === 2 && lettersOf(one) === lettersOf(other) ? 1 : edits;
}

/** Makes `workerId`, `worker_id` and `Worker ID` equal. */
export function foldName(name: string): string {
  return name.toLowerCase().replace(/[\s_-]/g, '');
}

/** The candidate that the word is probably a mistyping of. */
export function nearest(word: string, candidates: Iterable<string>): string | undefined {
  let best: string | undefined;
  let bestDistance = Math.min(3, Math.floor(word.length / 4)) + 1;
  for (const candidate of candidates) {
    const candidateDistance = typoDistance(foldName(word), foldName(candidate));
    if (candidateDistance < bestDistance) {
      best = candidate;
      bestDistance = candidateDistance;
    }
  }
  return best;
}

/** A sentence to append to an error (with its leading space), or nothing. */
export function didYouMean(word: string, candidates: Iterable<string>): string {
  const match = nearest(word, candidates);
  return match === undefined ? '' : ` Did you mean "${match}"?`;
}

/** Quotes a value for a POSIX shell command that Baton prints or writes. */
export function shellQuote(value: string): string {
  return /^[\w@%+=:,./-]+$/.test(value) ? value : `'${value.replaceAll("'", `'\\''`)}'`;
}
