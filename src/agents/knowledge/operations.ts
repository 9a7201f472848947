import * as z from 'zod';
import { name, worktree } from '../../engine/fields.ts';
import { defineOperation } from '../../engine/operation.ts';
import { pageArguments, pageFields, readPage } from '../../engine/paging.ts';
import { takeText } from '../../engine/replies.ts';
import { SEARCH_KINDS } from '../../store/schema/knowledge.ts';
import {
  deleteMemory,
  memoryFiles,
  readMemory,
  requireMemoryFile,
  storeMemory,
} from './memories.ts';
import { memoryView, namingAdvice } from './memory-file.ts';

const slug = z.string().trim().min(1).max(2000).describe("The memory's name.");
const memoryPlace = memoryView.pick({ slug: true, path: true });

export const remember = defineOperation({
  name: 'store_memory',
  description: 'Keep something for later sessions, as a Markdown file in .agents/memories/.',
  role: 'agent',
  offline: true,
  input: z.object({
    content: z.string().trim().min(1).describe('What to remember, in Markdown.'),
    slug: slug
      .optional()
      .describe('Its name, replacing any of that name. Default: from its title.'),
    title: name.optional().describe('Default: its first heading or line.'),
    category: name.optional().describe('Such as pattern, decision, skill or project.'),
    tags: z.array(name).max(50).optional().describe('Further words to find it by.'),
    created_by_agent: name.optional().describe('Whose memory it is.'),
    worktree,
  }),
  output: memoryPlace.extend({
    created: z.boolean().describe('False if it replaced a memory.'),
    advice: z.string().optional(),
  }),
  async handler(ctx, draft) {
    const stored = await storeMemory(ctx, draft);
    const isNewName = stored.created && draft.slug !== undefined;
    return { ...stored, advice: isNewName ? namingAdvice(stored.slug) : undefined };
  },
});

export const getMemory = defineOperation({
  name: 'get_memory',
  description: 'Read a memory.',
  role: 'viewer',
  offline: true,
  input: z.object({
    slug,
    offset: z.int().min(0).default(0).describe('The next_offset of the previous part.'),
    worktree,
  }),
  output: memoryView.extend({ next_offset: z.number().nullable() }),
  async handler(ctx, input) {
    const { content, ...memory } = await readMemory(ctx, requireMemoryFile(ctx, input.slug));
    const { text, next_offset } = takeText(ctx, content, input.offset, memory);
    return { ...memory, content: text, next_offset };
  },
});

const memorySummary = memoryView.omit({ content: true });

export const listMemories = defineOperation({
  name: 'list_memories',
  description: 'List memories by name.',
  role: 'viewer',
  offline: true,
  input: z.object({
    category: name.optional().describe('Only those of this category.'),
    tag: name.optional().describe('Only those with this tag.'),
    ...pageArguments,
    worktree,
  }),
  output: z.object({ ...pageFields, memories: z.array(memorySummary) }),
  async handler(ctx, { category, tag, ...page }) {
    const has = (wanted: string | undefined, values: (string | null)[]) =>
      wanted === undefined || values.some((one) => one?.toLowerCase() === wanted.toLowerCase());
    const matching: z.output<typeof memoryView>[] = [];
    for (const file of memoryFiles(ctx)) {
      const memory = await ctx.attempt(`Reading ${file.path}`, () => readMemory(ctx, file));
      if (memory && has(category, [memory.category]) && has(tag, memory.tags)) {
        matching.push(memory);
      }
    }
    const { total, items, next_cursor } = await readPage(ctx, page, matching, (memory) =>
      memorySummary.parse(memory),
    );
    return { total, memories: items, next_cursor };
  },
});

export const forget = defineOperation({
  name: 'delete_memory',
  description: "Delete a memory's file.",
  role: 'agent',
  offline: true,
  input: z.object({ slug, worktree }),
  output: memoryPlace,
  handler: async (ctx, input) => deleteMemory(ctx, input.slug),
});

export const search = defineOperation({
  name: 'search',
  description:
    'Search memories, logs, handoffs, tasks, decisions and reports, the best match first.',
  role: 'viewer',
  input: z.object({
    query: z.string().trim().min(1).max(10_000).describe('Words, or a question.'),
    kind: z.array(z.enum(SEARCH_KINDS)).optional().describe('Only things of this kind.'),
    ...pageArguments,
    limit: pageArguments.limit.unwrap().default(10).describe('The most results to return.'),
    worktree,
  }),
  output: z.object({
    ...pageFields,
    partial: z.boolean().describe('A word is so common that more match than were ranked.'),
    results: z.array(
      z.object({
        kind: z.enum(SEARCH_KINDS),
        id: z.string().describe("A memory's slug, a file's path, a report's session, or an id."),
        title: z.string(),
        excerpt: z.string(),
        path: z.string().nullable(),
        line: z.number().nullable(),
      }),
    ),
  }),
  async handler(ctx, { query, kind, ...page }) {
    const { searchFor } = await import('./search/searching.ts');
    const kinds = kind?.length ? kind : undefined;
    const { passages, view, isPartial } = await searchFor(ctx, query, kinds);
    const { total, items, next_cursor } = await readPage(ctx, page, passages, view);
    return { total, partial: isPartial, results: items, next_cursor };
  },
});
