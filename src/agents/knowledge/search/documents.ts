import * as z from 'zod';
import { worktree } from '../../../engine/fields.ts';
import { defineOperation } from '../../../engine/operation.ts';
import { takeText } from '../../../engine/replies.ts';
import { missing } from '../../../kernel/errors.ts';
import { FILE_KINDS, SEARCH_KINDS } from '../../../store/schema/knowledge.ts';
import { indexFiles, placeOf } from './file-index.ts';

/** Reads from the index, so it opens whatever search can find and no other file. */
export const getDocument = defineOperation({
  name: 'get_document',
  description: 'Read a file that search found: a session log, a branch handoff or an archive.',
  role: 'viewer',
  input: z.object({
    id: z.string().min(1).max(2000).describe('Its id in the results of search.'),
    offset: z.int().min(0).default(0).describe('The next_offset of the previous part.'),
    worktree,
  }),
  output: z.object({
    kind: z.enum(SEARCH_KINDS),
    path: z.string(),
    title: z.string(),
    text: z.string().describe('Without its front matter. A viewer gets credentials masked.'),
    next_offset: z.number().nullable(),
  }),
  async handler(ctx, { id, offset }) {
    await ctx.attempt('Updating the search index', () => indexFiles(ctx, FILE_KINDS));
    const passages = await ctx.store.db
      .selectFrom('search_files as file')
      .innerJoin('search_passages as passage', (join) =>
        join
          .onRef('passage.kind', '=', 'file.kind')
          .onRef('passage.ref', '=', 'file.ref')
          .onRef('passage.version', '=', 'file.version'),
      )
      .select(['file.kind', 'path', 'title', 'body'])
      .where('place', '=', placeOf(ctx))
      .where('file.ref', '=', id)
      .orderBy('passage.id')
      .execute();
    const [first] = passages;
    if (!first) {
      const message = `id: there is no document "${id}". Find it with search.`;
      throw missing('DOCUMENT_NOT_FOUND', message, { field: 'id' });
    }
    const heading = { kind: first.kind, path: first.path, title: first.title };
    const text = passages.map(({ body }) => body).join('');
    return { ...heading, ...takeText(ctx, text, offset, heading) };
  },
});
