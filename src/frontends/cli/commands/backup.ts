import { createBackup, restoreBackup } from '../../../extensions/backups/api.ts';
import { toPath } from '../../../kernel/files.ts';
import { formatBytes } from '../../../kernel/limits.ts';
import { plural } from '../../../kernel/text.ts';
import { operationCommand } from '../command.ts';
import { spoolInput } from '../standard-input.ts';
import { lines } from '../terminal.ts';

export function describeContents({
  tasks,
  events,
  rows,
}: Record<'tasks' | 'events' | 'rows', number>): string {
  return `${plural(tasks, 'task')} and ${plural(events, 'event')} (${plural(rows, 'row')} in all)`;
}

export const backupCommand = operationCommand({
  name: 'backup',
  examples: ['baton backup', 'baton backup ~/backups/', 'baton backup queue.jsonl.gz --force'],
  operation: createBackup,
  arguments: { '[path]': 'path' },
  flags: { '--force': 'force' },
  prepare({ path, ...input }) {
    if (typeof path !== 'string') return input;
    // A slash at the end asks for a folder, which need not exist yet.
    return { ...input, path: toPath(path) + (/[\\/]$/.test(path) ? '/' : '') };
  },
  render: (result) =>
    lines(`Backed up ${describeContents(result)}, ${formatBytes(result.bytes)}, to`, result.path),
});

export const restoreCommand = operationCommand({
  name: 'restore',
  examples: [
    'baton restore queue.jsonl.gz --dry-run',
    'baton restore queue.jsonl.gz --force',
    'baton export --format jsonl | BATON_DB=postgres://localhost/baton baton restore -',
  ],
  operation: restoreBackup,
  arguments: { '<path>': 'path' },
  flags: { '--force': 'force', '--dry-run': 'dry_run' },
  async prepare({ path, ...input }) {
    return { ...input, path: path === '-' ? await spoolInput() : toPath(String(path)) };
  },
  render(result) {
    const contents = describeContents(result);
    if (result.dry_run) return `The backup is sound, and holds ${contents}. Nothing was changed.`;
    return lines(
      `Restored ${contents} to ${result.database}.`,
      result.replaced && `What was there before is in ${result.replaced}`,
    );
  },
});
