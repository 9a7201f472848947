import * as z from 'zod';
import { defineOperation } from '../../engine/operation.ts';
import { OWN_PATHS } from '../../repo/own-files.ts';
import { ON_FILES, requireDefaultBranch } from '../journal/api.ts';
import { MOST_HANDOFFS, MOST_LINES } from './compression/triggers.ts';
import { statusFileOutcome } from './views.ts';

export const writeStatusFile = defineOperation({
  name: 'write_status_file',
  description: `Write Baton's sections of ${OWN_PATHS.status}, and keep them fresh from then on.`,
  role: 'agent',
  localOnly: true,
  input: z.object({}),
  output: statusFileOutcome,
  async handler(ctx) {
    const { refreshStatus } = await import('./refreshing.ts');
    const root = ctx.requireWorktree();
    await requireDefaultBranch(ctx.workspace, root);
    return refreshStatus(ctx, root);
  },
});

export const compressStatusFile = defineOperation({
  name: 'compress_status_file',
  description:
    'Move what is finished out of a status file, word for word, into a numbered archive.',
  role: 'agent',
  ...ON_FILES,
  input: z.object({
    path: z.string().default(OWN_PATHS.status).describe('A Markdown file in the repository.'),
    if_needed: z
      .boolean()
      .default(false)
      .describe(`Only if it has over ${MOST_LINES} lines or over ${MOST_HANDOFFS} handoffs.`),
  }),
  output: statusFileOutcome,
  async handler(ctx, { path, if_needed }) {
    const { compressFile } = await import('./compression/on-request.ts');
    return compressFile(ctx, path, if_needed);
  },
});
