import { unique } from '../../kernel/collections.ts';
import { maskSecrets } from '../../kernel/secrets.ts';
import { clip, head, oneLine, printable } from '../../kernel/text.ts';
import type { TaskRow } from '../../store/schema/queue.ts';
import type { Proof } from '../../store/schema/submissions.ts';

const LINE_LENGTH = 72;
const LONGEST_TEXT = 2000;
/** No form of the subject cuts a title of this length. */
const SHORT_TITLE = 40;

export interface MessageDraft {
  /** The first that the project's commit-msg hook accepts is used. */
  subjects: string[];
  body: string;
  trailers: string[];
}

const COMMIT_TYPES = {
  feature: 'feat',
  fix: 'fix',
  refactor: 'refactor',
  docs: 'docs',
  test: 'test',
  chore: 'chore',
} as const;

const CONVENTIONAL = /^([a-z]+(?:\([^)]+\))?!?): (.+)$/;

/** Baton's own form first, then Conventional Commits at the usual limits, then the bare title. */
export function subjectsFor(task: Pick<TaskRow, 'id' | 'title' | 'kind'>): string[] {
  const title = oneLine(maskSecrets(task.title));
  const [, given, rest = title] = CONVENTIONAL.exec(title) ?? [];
  const type =
    given ?? (task.kind ? COMMIT_TYPES[task.kind] : /^fix\b/i.test(title) ? 'fix' : 'chore');
  const summary = rest.replace(/^\p{Lu}+/u, (start) => start.toLowerCase());
  const scoped = `${type.replace(/\(.*/, '')}(${task.id.toLowerCase()}): ${summary}`;
  const fit = (subject: string, length: number) =>
    wrap(subject, length)[0]?.replace(/(?<![\s.,:;])[\s.,:;]+$/, '') ?? '';
  return unique([
    `${task.id}: ${title}`,
    fit(`${type}: ${summary}`, LINE_LENGTH),
    fit(`${type}: ${summary}`.toLowerCase(), 50),
    fit(scoped, LINE_LENGTH),
    fit(title, LINE_LENGTH),
    fit(title, 50),
  ]);
}

/** What was asked for, and what the agent said of its work. */
export function bodyFor(task: Pick<TaskRow, 'id' | 'title' | 'description' | 'notes'>): string {
  const request = task.description.trim() || task.title;
  const isInSubject = oneLine(request) === oneLine(task.title) && task.title.length <= SHORT_TITLE;
  const asked = !isInSubject && `Task ${task.id}: ${request}`;
  const texts = [asked, task.notes?.trim() && `Notes from the agent: ${task.notes}`];
  return texts.flatMap((text) => (text ? asBody(text) : [])).join('\n\n');
}

export function asBody(text: string): string {
  const lines = clip(printable(maskSecrets(text)).trim(), LONGEST_TEXT).split('\n');
  return (
    lines
      .flatMap((line) => wrap(line.trimEnd(), LINE_LENGTH - 1))
      // At the start of a line, these would be read as a comment, a patch, a trailer or a revert.
      .map((line) => line.replace(/^(?=#|---|Baton-|This reverts commit)/, ' '))
      .join('\n')
  );
}

/** Breaks at spaces, and inside a word only if it is longer than a line. */
function wrap(line: string, length: number): string[] {
  const lines: string[] = [];
  let rest = line;
  while (rest.length > length) {
    const space = rest.lastIndexOf(' ', length);
    const part = space > 0 ? rest.slice(0, space) : head(rest, length) || rest.slice(0, length);
    lines.push(part.trimEnd());
    rest = rest.slice(part.length).trimStart();
  }
  return [...lines, rest];
}

export function proofTrailer({ old_tests, new_tests, flags }: Proof): string {
  const codes = unique(flags.map(({ code }) => code)).join(',') || 'none';
  return clip(`Baton-Proof: old_tests=${old_tests} new_tests=${new_tests} flags=${codes}`, 100);
}

/** The addresses under which these vendors' own clients sign as co-authors. */
const VENDOR_ADDRESSES = new Map([
  ['claude', 'noreply@anthropic.com'],
  ['codex', 'noreply@openai.com'],
]);

export function coAuthorTrailer(workerId: string, vendor: string | undefined): string {
  const name = clip(oneLine(workerId.replace(/[<>]/g, '')), 40);
  return `Co-authored-by: ${name} <${VENDOR_ADDRESSES.get(vendor ?? '') ?? 'agent@baton.invalid'}>`;
}

export function composeMessage(subject: string, { body, trailers }: MessageDraft): string {
  return `${[subject, body, trailers.join('\n')].filter(Boolean).join('\n\n')}\n`;
}
