import { withPlainSpaces } from '../../../kernel/decode.ts';
import { head } from '../../../kernel/text.ts';

/** A line such as `- [x] Text`, with what is indented below it. */
export interface Item {
  line: number;
  /** What is between the brackets. */
  mark: string;
  text: string;
  body: string[];
  parent: Item | undefined;
  /** The headings that it is under, outermost first. */
  sections: Section[];
}

export interface Section {
  level: number;
  title: string;
  /** The lines under the heading that belong to no item. */
  prose: string[];
}

const ITEM =
  /^([ \t\u00a0]*)(?:[-*+•]|\d{1,9}[.)])[ \t\u00a0]*\[([ \u00a0]{0,3}| ?[xX✓✔/~>?!-] ?)\](?![(:]|\[\w*\](?!\s))(.*)$/;
const HEADING = /^ {0,3}(#{1,6})[ \t]+(.*)$/s;
const FENCE = /^\s*(`{3,}(?!.*`)|~{3,})/;

/** Every item below a heading repeats it as a name, and no name keeps as much as this. */
const LONGEST_HEADING = 1000;

/** Where the first line with a checkbox starts. */
export function findFirstItem(text: string): number | undefined {
  return new RegExp(ITEM.source, 'm').exec(text)?.index;
}

/**
 * Finds the checkboxes of a Markdown text. It goes line by line, since a full parser is too slow for
 * a very long list, and too strict about indentation for one that was typed in a hurry.
 */
export function readOutline(text: string) {
  const items: Item[] = [];
  const open: { item: Item; indent: number }[] = [];
  let sections: Section[] = [];
  /** The code block or HTML comment that the reader is inside, whose lines are not items. */
  let aside: { line: number; isEnd: (line: string) => boolean; isKept: boolean } | undefined;

  for (const [index, line] of text.split('\n').entries()) {
    if (aside) {
      if (aside.isKept) open.at(-1)?.item.body.push(line);
      if (aside.isEnd(line)) aside = undefined;
      continue;
    }
    const indent = indentOf(line);
    const spaced = withPlainSpaces(line);
    const [, , mark, rest = ''] = ITEM.exec(spaced) ?? [];
    // One space more than the item above is a slip, and makes no subtask.
    const slack = mark === undefined ? 0 : 1;
    while (line.trim() && indent <= (open.at(-1)?.indent ?? -2) + slack) open.pop();
    const holder = open.at(-1)?.item;
    const [, hashes, title = ''] = (!holder && HEADING.exec(spaced)) || [];

    if (mark !== undefined) {
      const item = {
        line: index + 1,
        mark: mark.trim(),
        text: rest.trim(),
        body: [],
        parent: holder,
        sections,
      };
      items.push(item);
      open.push({ item, indent });
    } else if (hashes) {
      const outer = sections.filter(({ level }) => level < hashes.length);
      const kept = head(title.trim().replace(/ #+$/, ''), LONGEST_HEADING);
      sections = [...outer, { level: hashes.length, title: kept, prose: [] }];
    } else {
      const opened = asideOpenedBy(line);
      aside = opened && { ...opened, line: index + 1 };
      if (!/^\s*<!--/.test(line)) (holder?.body ?? sections.at(-1)?.prose)?.push(line);
    }
  }
  return { items, unclosedAt: aside?.line };
}

function asideOpenedBy(line: string) {
  const fence = FENCE.exec(line)?.[1];
  if (fence) {
    const isEnd = (next: string) => next.trim().startsWith(fence) && /^[`~]+$/.test(next.trim());
    return { isEnd, isKept: true };
  }
  const isComment = /^\s*<!--/.test(line) && !line.includes('-->');
  return isComment ? { isEnd: (next: string) => next.includes('-->'), isKept: false } : undefined;
}

function indentOf(line: string): number {
  return line.slice(0, line.length - line.trimStart().length).replaceAll('\t', '    ').length;
}

/** An item's body without the indentation that made it one. */
export function bodyOf({ body }: Item): string {
  const margin = body.reduce(
    (least, line) => (line.trim() ? Math.min(least, line.length - line.trimStart().length) : least),
    Number.POSITIVE_INFINITY,
  );
  return body
    .map((line) => line.slice(margin))
    .join('\n')
    .trim();
}
