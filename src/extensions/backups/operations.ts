import * as z from 'zod';
import { assertMayReadHiddenTests } from '../../core/tasks/api.ts';
import { defineOperation } from '../../engine/operation.ts';

const contents = {
  path: z.string(),
  tasks: z.number(),
  events: z.number(),
  rows: z.number().describe('In all tables together.'),
};

export const createBackup = defineOperation({
  name: 'create_backup',
  description: 'Copy the whole database as it is at one moment. Agents can go on working.',
  role: 'admin',
  localOnly: true,
  // No chore runs first: a backup changes nothing, and a row that trips one must not prevent it.
  offline: true,
  input: z.object({
    path: z
      .string()
      .optional()
      .describe(
        'A folder, or a file: SQLite if it ends in .db, else JSON Lines, compressed if it ends ' +
          "in .gz. Default: Baton's own folder in .git.",
      ),
    force: z.boolean().default(false).describe('Replace the file if it exists.'),
  }),
  output: z.object({ ...contents, bytes: z.number() }),
  async handler(ctx, request) {
    await assertMayReadHiddenTests(ctx);
    const { backUp } = await import('./backing-up.ts');
    return backUp(ctx, request);
  },
});

export const restoreBackup = defineOperation({
  name: 'restore_backup',
  description: 'Fill the database from a backup of either kind of database, all or nothing.',
  role: 'admin',
  localOnly: true,
  // It opens the database itself, as it has to work when that is damaged.
  offline: true,
  input: z.object({
    path: z.string().describe('A backup, a JSON Lines export, or a SQLite file of Baton.'),
    force: z.boolean().default(false).describe('Replace what the database holds, after saving it.'),
    dry_run: z.boolean().default(false).describe('Check the backup, and change nothing.'),
  }),
  output: z.object({
    ...contents,
    dry_run: z.boolean(),
    database: z.string(),
    replaced: z.string().nullable().describe('Where the earlier contents were saved.'),
  }),
  async handler(ctx, request) {
    const { restore } = await import('./restoring.ts');
    return restore(ctx, request);
  },
});
