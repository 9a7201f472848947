import * as z from 'zod';
import type { Context } from '../../../engine/context.ts';
import { defineOperation } from '../../../engine/operation.ts';
import { readPage } from '../../../engine/paging.ts';
import { takeText } from '../../../engine/replies.ts';
import { unique } from '../../../kernel/collections.ts';
import { warnOfDrift } from '../drift.ts';
import { type FoundPart, findPart } from '../lookup.ts';
import { specName, specType } from '../views.ts';

/** Room in a reply for all but the content. */
const BESIDE_CONTENT = 1800;

const specContent = z.object({
  content: z.unknown().describe('Data or text. Null if the data is too large: see the outline.'),
  unresolved: z.array(z.string()).optional().describe('References left in it. Each is a path.'),
  outline: z.array(z.string()).optional().describe('Paths within it.'),
  next_offset: z.number().nullable().describe('Where a long text or outline goes on.'),
});

export const getSpec = defineOperation({
  name: 'get_spec',
  description: 'Read part of a spec, with references resolved. No path gives its outline.',
  role: 'viewer',
  tool: 'worker',
  input: z.object({
    spec_type: specType.optional().describe('Which spec, by its type.'),
    path: z.string().trim().optional().meta({
      description: 'Such as paths./users.post, a model, an exported name or a heading.',
      hint: 'paths./users.post, model, export or heading',
    }),
    name: specName.optional().describe('Which spec, where there are several of a type.'),
    version: z
      .int()
      .min(1)
      .max(1_000_000)
      .optional()
      .meta({ description: 'Default: the one in force.', unlisted: true }),
    offset: z.int().min(0).default(0).describe('The next_offset of the previous reply.'),
  }),
  output: specContent.extend({
    name: z.string(),
    spec_type: specType,
    file: z.string(),
    version: z.number(),
    locked: z.boolean(),
    path: z.string(),
  }),
  async handler(ctx, { offset, ...address }) {
    const found = await findPart(ctx, address);
    const { spec, source, part } = found;
    if (address.version === undefined) warnOfDrift(ctx, spec);
    return {
      name: spec.name,
      spec_type: source.type,
      file: source.path,
      version: address.version ?? spec.version,
      locked: spec.locked === 1,
      path: part.path,
      ...(await fitContent(ctx, found, offset)),
    };
  },
});

async function fitContent(
  ctx: Context,
  { document, part }: FoundPart,
  offset: number,
): Promise<z.output<typeof specContent>> {
  const isWhole = part.path === '';
  const outline = isWhole ? document.outline : part.children;
  const room =
    ctx.caller.replyLimit - BESIDE_CONTENT - (isWhole ? JSON.stringify(outline).length : 0);
  const content = part.content(room);
  if (offset === 0 && JSON.stringify(content).length <= room) {
    if (isWhole) return { content, outline, next_offset: null };
    const { referencesIn } = await import('../formats/tree.ts');
    const unresolved = unique(referencesIn(content)).slice(0, 15);
    return { content, ...(unresolved.length > 0 && { unresolved }), next_offset: null };
  }
  if (typeof content === 'string' && outline.length === 0) {
    const { text, next_offset } = takeText(ctx, content, offset, ' '.repeat(BESIDE_CONTENT / 2));
    return { content: text, next_offset };
  }
  ctx.warn('This is too large for one reply. Ask for a path from the outline.');
  const { items, next_cursor } = await readPage(
    ctx,
    { limit: 150 },
    outline.slice(offset),
    (path) => path,
  );
  return {
    content: null,
    outline: items,
    next_offset: next_cursor === null ? null : offset + items.length,
  };
}
