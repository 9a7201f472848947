import { unique } from '../../../kernel/collections.ts';
import type { ImportFindings } from '../findings.ts';
import type { Source, SourceTask } from '../source.ts';
import { bodyOf, type Item, readOutline } from './outline.ts';

/** Beyond `[ ]` and `[x]`, these are the marks that editors such as Obsidian use. */
const MARKS: Record<string, string> = {
  '': 'open',
  '-': 'cancelled',
  '/': 'in progress',
  '~': 'in progress',
  '>': 'deferred',
  '!': 'blocked',
  '?': '[?]',
};

/** `(after: a, b; priority: high)` at the end of a line. */
const NOTE = /(?<!\\)\(((?:\\.|[^()\\])+)\)\.?$/;
const UP_TO_SEMICOLON = /(?:\\.|&(?:lt|amp);|[^\\;])+/g;
const UP_TO_COMMA = /(?:\\.|[^\\,])+/g;
const NOTE_PART =
  /^\s*(?:(id|after|priority|labels|status|evidence) *:|(depends on|blocked by)\b:?)(.+)$/i;

/** Reads a Markdown checklist. Nested items are subtasks, and headings are plans and phases. */
export function readChecklist(text: string, findings: ImportFindings): Source {
  const tasks = new Map<Item, SourceTask>();
  const items = readItems(text, findings);
  const titles = unique(items.map(planOf));
  for (const item of items) {
    const { title, notes } = splitNotes(item.text);
    const body = bodyOf(item);
    const struck = /^~~(.+)~~$/.exec(title)?.[1];
    const phase = item.sections.find(({ level }) => level > 1)?.title;
    const status = item.mark === '' ? (notes.get('status')?.[0] ?? 'open') : statusOf(item);
    tasks.set(item, {
      id: notes.get('id')?.[0],
      where: `line ${item.line}`,
      title: unescaped(struck ?? title),
      description: /^(?!>)/m.test(body) ? body : unescaped(body.replace(/^> ?/gm, '')),
      status: struck && item.mark === '' ? 'cancelled' : status,
      priority: notes.get('priority')?.[0],
      labels: notes.get('labels'),
      after: notes.get('after') ?? [],
      parent: item.parent && tasks.get(item.parent),
      plan: titles.length > 1 ? planOf(item) : undefined,
      details: { phase: phase && unescaped(phase) },
    });
  }
  return {
    name: undefined,
    title: titles.length > 1 ? undefined : titles[0],
    tasks: [...tasks.values()],
  };
}

/** The items that say something. An empty box is a place for a task, and not one. */
export function readItems(text: string, findings: ImportFindings): Item[] {
  const { items, unclosedAt } = readOutline(text);
  if (unclosedAt !== undefined) {
    const problem = 'opens code or a comment that is never closed, so nothing after it was read.';
    findings.add('BROKEN_RECORD', `line ${unclosedAt}`, problem);
  }
  return items.filter((item) => {
    const isEmpty = item.text === '' && bodyOf(item) === '';
    if (isEmpty) findings.add('NOT_WORK', `line ${item.line}`, 'is an empty checkbox.');
    return !isEmpty;
  });
}

export function statusOf({ mark }: Item): string {
  return MARKS[mark] ?? 'done';
}

function planOf({ sections: [outermost] }: Item): string | undefined {
  return outermost?.level === 1 ? unescaped(outermost.title) : undefined;
}

/** Brackets count as notes only if all that is in them is one; otherwise they are part of the title. */
function splitNotes(text: string): { title: string; notes: Map<string, string[]> } {
  const match = NOTE.exec(text);
  const notes = new Map<string, string[]>();
  for (const part of match?.[1]?.match(UP_TO_SEMICOLON) ?? []) {
    const [, key = 'after', , values] = NOTE_PART.exec(part) ?? [];
    if (values === undefined) return { title: text, notes: new Map() };
    notes.set(
      key.toLowerCase(),
      (values.match(UP_TO_COMMA) ?? []).map((value) => unescaped(value.trim())),
    );
  }
  return { title: text.slice(0, match?.index).trim(), notes };
}

/** Undoes the escapes with which Markdown keeps text as text. */
function unescaped(text: string): string {
  return text.replace(
    /\\([!-/:-@[-`{-~])|&(lt|amp);/g,
    (_escape, character, entity) => character ?? (entity === 'lt' ? '<' : '&'),
  );
}
