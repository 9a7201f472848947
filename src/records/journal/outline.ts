import type { Heading, Nodes, RootContent } from 'mdast';
import { gfmFromMarkdown } from 'mdast-util-gfm';
import { toString as flatten } from 'mdast-util-to-string';
import { gfm } from 'micromark-extension-gfm';
import { parseMarkdown } from '../../kernel/markdown-tree.ts';
import { oneLine } from '../../kernel/text.ts';

/** A heading with all that stands under it. The document itself is a section with no heading. */
export interface Section {
  heading: Heading | undefined;
  title: string;
  /** What comes before the first subsection. */
  body: RootContent[];
  sections: Section[];
}

export function outlineOf(markdown: string): Section {
  const blocks = parseMarkdown(markdown, {
    extensions: [gfm()],
    mdastExtensions: [gfmFromMarkdown()],
  });
  const document: Section = { heading: undefined, title: '', body: [], sections: [] };
  let open: Section[] = [];
  for (const node of blocks) {
    if (node.type !== 'heading') {
      (open.at(-1) ?? document).body.push(node);
      continue;
    }
    const section: Section = { heading: node, title: textOf(node), body: [], sections: [] };
    open = open.filter(({ heading }) => heading && heading.depth < node.depth);
    (open.at(-1) ?? document).sections.push(section);
    open.push(section);
  }
  return document;
}

/** The section and every one below it, in the document's order. */
export function sectionsIn(section: Section): Section[] {
  return [section, ...section.sections.flatMap(sectionsIn)];
}

/** Everything under the section's heading, in the document's order. */
export function contentOf({ body, sections }: Section): RootContent[] {
  const below = sections.flatMap((one) => [
    ...(one.heading ? [one.heading] : []),
    ...contentOf(one),
  ]);
  return [...body, ...below];
}

export function textOf(node: Nodes): string {
  return oneLine(flatten(node));
}

/** The lines that a reader sees, without markup. Code and comments are no part of them. */
export function linesOf(node: Nodes): string[] {
  switch (node.type) {
    case 'yaml':
      return node.value.split('\n');
    case 'paragraph':
    case 'heading': {
      const parts = node.children.map((child) => (child.type === 'break' ? '\n' : flatten(child)));
      return parts.join('').split('\n').map(oneLine);
    }
    case 'tableRow':
      return [node.children.map(textOf).join(node.children.length === 2 ? ': ' : ', ')];
    default:
      return 'children' in node ? node.children.flatMap(linesOf) : [];
  }
}

/** Values by their label in lower case. */
export type Fields = Map<string, string>;

/** Each `Label: value` in text, lists, two-column tables and front matter. The first of a name counts. */
export function fieldsIn(nodes: readonly Nodes[]): Fields {
  const fields: Fields = new Map();
  for (const part of nodes.flatMap(linesOf).flatMap((line) => line.split(/ \| (?=[\w ]{1,30}:)/))) {
    const [, label, value] = /^[^\p{L}]{0,4}(\p{L}[\p{L}\d _-]{0,30}):+\s*(.*)$/su.exec(part) ?? [];
    const name = label
      ?.toLowerCase()
      .replace(/[\s_-]+/g, ' ')
      .trim();
    if (name && value && !fields.has(name)) fields.set(name, value.replace(/^(["'])(.*)\1$/, '$2'));
  }
  return fields;
}

export function fieldLike(fields: Fields, label: RegExp): string | undefined {
  return [...fields].find(([name]) => label.test(name))?.[1];
}
