import {
  forget,
  getMemory,
  listMemories,
  remember as rememberOperation,
  search as searchOperation,
} from '../../../agents/knowledge/api.ts';
import { oneLine } from '../../../kernel/text.ts';
import { operationCommand } from '../command.ts';
import { readStandardInput } from '../standard-input.ts';
import { facts, indent, lines, paragraphs, prose, style, table } from '../terminal.ts';
import { moreItems, PAGE_FLAGS } from './browse.ts';

export const remember = operationCommand({
  name: 'remember',
  examples: [
    'baton remember "Prices are whole cents, never floats"',
    'baton remember --slug decision-queue-2030-01-15 --tag postgres < notes.md',
  ],
  operation: rememberOperation,
  arguments: { '[text...]': 'content' },
  flags: {
    '--slug <slug>': 'slug',
    '--title <text>': 'title',
    '--category <category>': 'category',
    '--tag <name>': 'tags',
  },
  async prepare({ content, ...input }) {
    const text = [content].flat().join(' ');
    return { ...input, content: text === '' || text === '-' ? await readStandardInput() : text };
  },
  render: ({ path, created, advice }) =>
    lines(
      `${created ? 'Wrote' : 'Updated'} ${style.bold(path)}. Commit it to share it.`,
      advice && style.dim(advice),
    ),
});

export const search = operationCommand({
  name: 'search',
  examples: [
    'baton search "why are prices in cents"',
    'baton search webhook --kind memory,handoff',
  ],
  operation: searchOperation,
  arguments: { '<words...>': 'query' },
  flags: { '--kind <type>': 'kind', ...PAGE_FLAGS },
  prepare: ({ query, ...input }) => ({ ...input, query: [query].flat().join(' ') }),
  render(page) {
    if (page.total === 0) return 'Nothing matches.';
    const results = page.results.map(({ kind, id, title, excerpt, path, line }) =>
      lines(
        style.bold(oneLine(title)),
        indent(style.dim(oneLine(`${kind.replace('_', ' ')} ${path ? `${path}:${line}` : id}`))),
        excerpt !== title && indent(excerpt),
      ),
    );
    return paragraphs(...results, moreItems(results.length, page));
  },
});

const listing = operationCommand({
  name: 'list',
  examples: ['baton memory list --category decision'],
  operation: listMemories,
  flags: { '--category <category>': 'category', '--tag <tag>': 'tag', ...PAGE_FLAGS },
  render(page) {
    if (page.total === 0) return 'No memories. Add one with `baton remember TEXT`.';
    const rows = page.memories.map(({ slug, category, title }) => [slug, category, title]);
    const columns = ['SLUG', 'CATEGORY', { title: 'TITLE', shrinks: true }];
    return lines(table(columns, rows), moreItems(rows.length, page));
  },
});

export const memory = {
  name: 'memory',
  summary: 'List, read and delete memories.',
  examples: ['baton memory', 'baton memory show pattern-react-forms'],
  run: listing.run,
  subcommands: [
    listing,
    operationCommand({
      name: 'show',
      examples: ['baton memory show pattern-react-forms'],
      operation: getMemory,
      arguments: { '<slug>': 'slug' },
      render: ({ title, path, category, tags, content }) =>
        paragraphs(
          lines(
            style.bold(oneLine(title)),
            facts([
              ['File', path],
              ['Category', category],
              ['Tags', tags.join(', ')],
            ]),
          ),
          prose(content),
        ),
    }),
    operationCommand({
      name: 'delete',
      examples: ['baton memory delete pattern-react-forms'],
      operation: forget,
      arguments: { '<slug>': 'slug' },
      render: ({ path }) => `Deleted ${style.bold(oneLine(path))}.`,
    }),
  ],
};
