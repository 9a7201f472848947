import { toString as textOf } from 'mdast-util-to-string';
import { parseMarkdown } from '../../../kernel/markdown-tree.ts';
import { head, slugify } from '../../../kernel/text.ts';
import { brokenSpec, type ReadFile, type SpecDocument, textPart } from './document.ts';

interface Section {
  /** Its own heading, after those of the sections that it is in. */
  trail: string[];
  depth: number;
  start: number;
  end: number;
}

/** Each section below a heading repeats it in its path. */
const LONGEST_HEADING = 1000;

const fold = (text: string) => slugify(text, LONGEST_HEADING);

export async function openMarkdown(entry: string, read: ReadFile): Promise<SpecDocument> {
  const text = read(entry);
  if (text.trim() === '') throw brokenSpec({ file: entry, line: 1 }, 'it is empty');
  const sections = findSections(text);
  const matching = (path: string) =>
    sections.filter(({ trail }) =>
      trail.some((_heading, from) => fold(trail.slice(from).join(' ')) === fold(path)),
    );
  /** As few headings as tell the section from all others. */
  const pathOf = ({ trail }: Section) => {
    const paths = trail.map((_heading, index) => trail.slice(-index - 1).join(' > '));
    return paths.find((path) => (counts.get(fold(path)) ?? 0) <= 1) ?? trail.join(' > ');
  };
  const counts = countEndings(sections);
  return {
    outline: sections.map(pathOf),
    find(path) {
      if (path === '') return textPart('', text);
      const [section] = matching(path);
      return section && textPart(pathOf(section), text.slice(section.start, section.end).trimEnd());
    },
  };
}

function countEndings(sections: Section[]): Map<string, number> {
  const counts = new Map<string, number>();
  for (const { trail } of sections) {
    for (const from of trail.keys()) {
      const ending = fold(trail.slice(from).join(' '));
      counts.set(ending, (counts.get(ending) ?? 0) + 1);
    }
  }
  return counts;
}

function findSections(text: string): Section[] {
  const sections: Section[] = [];
  let open: Section[] = [];
  for (const node of parseMarkdown(text)) {
    if (node.type !== 'heading') continue;
    const start = node.position?.start.offset ?? 0;
    for (const section of open) if (section.depth >= node.depth) section.end = start;
    open = open.filter(({ depth }) => depth < node.depth);
    const trail = [...(open.at(-1)?.trail ?? []), head(textOf(node), LONGEST_HEADING)];
    const section = { trail, depth: node.depth, start, end: text.length };
    open.push(section);
    sections.push(section);
  }
  return sections;
}
