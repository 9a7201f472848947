import type { List, Nodes, RootContent, Table } from 'mdast';
import {
  contentOf,
  type Fields,
  fieldsIn,
  linesOf,
  type Section,
  textOf,
} from '../../journal/api.ts';
import { type OwnSection, ownRanges } from '../own-sections.ts';
import { isKind, type Kind, type Topic, topicOf } from './vocabulary.ts';

/**
 * Field labels. A list or a table of these describes a single entry, and is not split into several.
 */
const FIELD = /^(status|state|from|to|date|timestamp|owner|agent|severity|started|answer)\s*(:|$)/i;
const PLACEHOLDER =
  /^\W*((none|nothing|n\/a|no( \w+)? (blockers|risks|handoffs|queries|questions|escalations))( yet)?\W*)?$/i;
const KEPT_WHOLE = /^\W*(current (phase|agent)|(last|latest|current) hand-?off)\W*$/i;

/** Lines counted from 0, both included. */
export interface Span {
  first: number;
  last: number;
}

/** A table's row, a list's item or a subsection: what moves to the archive whole, or not at all. */
export interface StatusEntry extends Span, Topic {
  /** The title of the section that it stands in. */
  home: string;
  /** The table's first two lines, which a row needs in the archive too. */
  header: Span | undefined;
  label: string;
  fields: Fields;
  /** False if any box in it is empty, true if it is a ticked item or is struck out. */
  isTicked: boolean | undefined;
  /** It stands between Baton's markers. */
  isOwn: boolean;
}

type Found = Pick<StatusEntry, 'first' | 'last' | 'label' | 'fields'> & Partial<StatusEntry>;

/** The entries of every section that is recognised, in the document's order. */
export function entriesIn(document: Section, lines: readonly string[]): StatusEntry[] {
  const ranges = ownRanges(lines);
  const title = document.sections.find(({ heading }) => heading?.depth === 1);
  const ownAt = ({ first, last }: Span): OwnSection | undefined =>
    ranges.find((range) => first <= range.last && last >= range.first)?.name;
  const placed = (found: Found[], topic: Topic, home: string, isOwn = false): StatusEntry[] =>
    found.map((one) => ({ header: undefined, isTicked: undefined, ...one, ...topic, home, isOwn }));

  function visit(
    section: Section,
    topic: Topic | undefined,
    mayHoldTopics: boolean,
  ): StatusEntry[] {
    const direct = section.body.flatMap((node) => {
      const own = ownAt(spanOf(node));
      if (own === undefined)
        return topic ? placed(entriesOf(node, topic), topic, section.title) : [];
      // Baton's lists hold only what is current.
      if (!isKind(own) || node.type !== 'table') return [];
      return placed(rowsOf(node), { kinds: [own], tense: undefined }, section.title, true);
    });
    const below = section.sections.flatMap((child) => {
      if (child === title) return visit(child, undefined, true);
      if ((!topic && !mayHoldTopics) || KEPT_WHOLE.test(child.title) || isMemory(child))
        return visit(child, undefined, false);
      const named = topicOf(child.title, topic?.kinds);
      if (named?.kinds.length)
        return visit(child, { ...named, tense: named.tense ?? topic?.tense }, true);
      const parent = topic ?? numberedTopic(child);
      const whole =
        parent && subsectionEntry(child, parent.kinds, child === section.sections.at(-1));
      if (whole && !ownAt(whole)) return placed([whole], parent, topic ? section.title : '');
      return visit(child, undefined, child.heading?.depth === 1);
    });
    return [...direct, ...below];
  }
  return visit(document, undefined, true);
}

function isMemory({ title }: Section): boolean {
  return /^\W*(project |agent |key )?(memory|memories|learnings?|lessons)\b/i.test(title);
}

/** "Phase 2: Design" and "Handoff 14" are entries even with no section around them. */
function numberedTopic({ title, heading }: Section): Topic | undefined {
  const noun = /^\W*(phase|hand-?off) #?\d/i.exec(title)?.[1];
  return noun === undefined || heading?.depth === 1 ? undefined : topicOf(noun);
}

export function spanOf({ position }: Nodes): Span {
  return { first: (position?.start.line ?? 1) - 1, last: (position?.end.line ?? 1) - 1 };
}

function partsOf(node: RootContent): Found[] {
  if (node.type === 'table') return rowsOf(node);
  return node.type === 'list' ? itemsOf(node) : [];
}

function entriesOf(node: RootContent, { tense }: Topic): Found[] {
  const parts = partsOf(node);
  if (parts.length > 0 && !parts.some(({ label }) => FIELD.test(label))) return parts;
  const isContent = ['paragraph', 'blockquote', 'code'].includes(node.type) || parts.length > 0;
  if (tense !== 'past' || !isContent || PLACEHOLDER.test(textOf(node))) return [];
  return [{ ...spanOf(node), label: linesOf(node)[0] ?? '', fields: fieldsIn([node]) }];
}

function rowsOf(table: Table): Found[] {
  const [head, ...rows] = table.children;
  const names = head?.children.map((cell) => textOf(cell).toLowerCase()) ?? [];
  const { first } = spanOf(table);
  return rows.flatMap((row) => {
    const cells = row.children.map(textOf);
    if (cells.every((cell) => PLACEHOLDER.test(cell))) return [];
    const fields = new Map(names.map((name, index) => [name, cells[index] ?? '']));
    // A first cell such as "B-3" or "7" says little without the next.
    const label = cells.slice(0, /^\S*\d$/.test(cells[0] ?? '') ? 2 : 1).join(' ');
    return { ...spanOf(row), header: { first, last: first + 1 }, label, fields };
  });
}

function itemsOf(list: List): Found[] {
  return list.children.flatMap((item) => {
    const [opening] = item.children;
    const label = linesOf(item)[0] ?? '';
    if (PLACEHOLDER.test(label) && item.children.length <= 1) return [];
    const isStruck =
      opening?.type === 'paragraph' && opening.children.every(({ type }) => type === 'delete');
    const isTicked = hasEmptyBox(item) ? false : item.checked || isStruck || undefined;
    return { ...spanOf(item), label, fields: fieldsIn([item]), isTicked };
  });
}

function subsectionEntry(section: Section, kinds: Kind[], isLast: boolean): Found | undefined {
  // "Template" and "How to write one" stand among handoffs without being any.
  if (kinds.includes('handoff') && !/\d|→|->|^(?!how\b).* to /i.test(section.title))
    return undefined;
  const nodes = contentOf(section);
  // Definitions serve the whole file, and a last rule closes the section above.
  const trailing = ['definition', 'footnoteDefinition', ...(isLast ? ['thematicBreak'] : [])];
  const end = nodes.findLast(({ type }) => !trailing.includes(type)) ?? section.heading;
  if (!section.heading || !end) return undefined;
  return {
    first: spanOf(section.heading).first,
    last: spanOf(end).last,
    label: section.title,
    fields: fieldsIn(nodes),
    isTicked: nodes.some(hasEmptyBox) ? false : undefined,
  };
}

function hasEmptyBox(node: Nodes): boolean {
  if (node.type === 'listItem' && node.checked === false) return true;
  return 'children' in node && node.children.some(hasEmptyBox);
}

/** The text without the entries, and without the empty lines that this would leave doubled. */
export function withoutEntries(text: string, entries: readonly StatusEntry[]): string {
  const lines = text.split('\n');
  const isMoved = lines.map(() => false);
  for (const { first, last } of entries) isMoved.fill(true, first, last + 1);
  const kept: string[] = [];
  let isAfterCut = false;
  for (const [row, line] of lines.entries()) {
    const isSpare: boolean = isAfterCut && line.trim() === '' && kept.at(-1)?.trim() === '';
    isAfterCut = isMoved[row] === true || isSpare;
    if (!isAfterCut) kept.push(line);
  }
  return kept.join('\n');
}

/** The entries word for word, each run of them under the title and the table header that it had. */
export function textOfEntries(text: string, entries: readonly StatusEntry[]): string {
  const lines = text.split('\n');
  const cut = ({ first, last }: Span) => lines.slice(first, last + 1);
  const written = entries.flatMap((entry, index) => {
    const previous = entries[index - 1];
    const { home, header } = entry;
    const isNewHome = home !== previous?.home;
    const continues =
      !isNewHome &&
      (header ? header.first === previous.header?.first : entry.first === previous.last + 1);
    if (continues) return cut(entry);
    const title = isNewHome && home !== '' ? ['', `## ${home}`] : [];
    return [...title, '', ...(header ? cut(header) : []), ...cut(entry)];
  });
  return written.slice(1).join('\n');
}
