import * as z from 'zod';
import { forget, getMemory, listMemories, remember, search } from '../../agents/knowledge/api.ts';
import { actAsSession, callersSession } from '../../agents/sessions/api.ts';
import type { Context } from '../../engine/context.ts';
import { name, worktree } from '../../engine/fields.ts';
import { readPage } from '../../engine/paging.ts';
import { takeText } from '../../engine/replies.ts';
import { isRecord } from '../../kernel/collections.ts';
import { blocks, fenced } from '../../kernel/markdown.ts';
import { defineActionTool, paging, pick, textOffset } from './action-tool.ts';
import { listContexts, readContext, storeContext } from './contexts.ts';

/** Data that is too long for one reply comes as its JSON text, in parts. */
function inParts(ctx: Context, { data, ...about }: { data: unknown }, offset: number) {
  const { text, next_offset } = takeText(ctx, JSON.stringify(data), offset, about);
  const isWhole = offset === 0 && next_offset === null;
  return isWhole ? { ...about, data } : { ...about, data_json: text, next_offset };
}

const memoryInData = remember.input.pick({ slug: true, title: true, category: true, tags: true });

/** Prompts give a memory as `data`: its text, its fields, or any JSON that is to be kept. */
function contentOf(data: unknown): string {
  if (typeof data === 'string') return data;
  const asJson = (value: unknown) => fenced(JSON.stringify(value, null, 2), 'json');
  if (!isRecord(data) || typeof data.content !== 'string') return asJson(data);
  const others = Object.entries(data).filter(
    ([key]) => key !== 'content' && !(key in memoryInData.shape),
  );
  return blocks(data.content, others.length > 0 && asJson(Object.fromEntries(others)));
}

export const memoryContext = defineActionTool({
  name: 'memory_context',
  description:
    'search(query) over memories, handoffs, tasks and reports. Memories, kept in git: ' +
    'knowledge_store(slug, content), knowledge_get, knowledge_list, knowledge_delete. ' +
    'Data by type: store(type, data), get (also incident_report), list.',
  fields: {
    query: z.string().optional().describe('Words, or a question.'),
    kind: search.input.shape.kind,
    slug: remember.input.shape.slug.meta({
      description: "The memory's name.",
      hint: 'pattern-{technology}-{name}, decision-{topic}-{date}, skill-{category}-{name}',
    }),
    ...pick(remember.input.shape, 'title', 'category', 'tags'),
    content: z.string().optional().describe('What to remember, in Markdown.'),
    created_by_agent: remember.input.shape.created_by_agent.meta({ unlisted: true }),
    type: name.optional().describe('What the data is, such as research or architecture.'),
    data: z.unknown().optional().meta({
      type: 'object',
      additionalProperties: {},
      description: 'Any JSON.',
    }),
    plan_id: name.optional().describe('The plan that the data belongs to. Default: none.'),
    offset: textOffset,
    ...paging,
    worktree,
  },
  actions: {
    store: (ctx, { plan_id }, need) =>
      storeContext(ctx, { type: need('type'), plan_id }, need('data')),

    async get(ctx, { plan_id, offset = 0, ...input }, need) {
      const named = 'session_id' in input ? callersSession(ctx) : undefined;
      const found = await readContext(ctx, { type: need('type'), plan_id }, named?.id);
      return inParts(ctx, found, offset);
    },

    async list(ctx, { plan_id, limit = 50, cursor }) {
      const all = await listContexts(ctx, plan_id);
      const { total, items, next_cursor } = await readPage(
        ctx,
        { limit, cursor },
        all,
        (one) => one,
      );
      return { total, contexts: items, next_cursor };
    },

    knowledge_store(ctx, input, need) {
      const { data } = input;
      const { data: inside = {} } = memoryInData.safeParse(data);
      return ctx.call(remember, {
        ...pick(inside, 'slug', 'title', 'category', 'tags'),
        ...pick(input, 'slug', 'title', 'category', 'tags'),
        content: data === undefined ? need('content') : blocks(input.content, contentOf(data)),
        created_by_agent: input.created_by_agent ?? actAsSession(ctx)?.agent_type,
      });
    },

    knowledge_get: (ctx, { offset }, need) => ctx.call(getMemory, { slug: need('slug'), offset }),

    knowledge_list: (ctx, input) =>
      ctx.call(listMemories, pick(input, 'category', 'limit', 'cursor')),

    knowledge_delete: (ctx, _input, need) => ctx.call(forget, { slug: need('slug') }),

    search: (ctx, input, need) =>
      ctx.call(search, { query: need('query'), ...pick(input, 'kind', 'limit', 'cursor') }),
  },
});
