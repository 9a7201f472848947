import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { fromMarkdown } from 'mdast-util-from-markdown';

export const PROJECT = fileURLToPath(new URL('../..', import.meta.url));

/** Every page of the manual, by its path in the project. */
export const PAGES = [
  'README.md',
  ...readdirSync(join(PROJECT, 'docs'), { recursive: true })
    .filter((name) => name.endsWith('.md'))
    .map((name) => `docs/${name}`),
];

/** A page's Markdown nodes of the given types, in reading order. */
export function nodesOf(page: string, ...types: string[]) {
  const flatten = (node) => [node, ...(node.children ?? []).flatMap(flatten)];
  const tree = fromMarkdown(readFileSync(join(PROJECT, page), 'utf8'));
  return flatten(tree).filter(({ type }) => types.includes(type));
}
