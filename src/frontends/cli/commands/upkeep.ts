import type { ResultOf } from '../../../engine/operation.ts';
import { fastTrackTask, judgeFastTrack, runMaintenance } from '../../../extensions/upkeep/api.ts';
import { plural } from '../../../kernel/text.ts';
import { mark } from '../checklist.ts';
import { operationCommand } from '../command.ts';
import { lines, paragraphs, style, table } from '../terminal.ts';

function renderJudgement({ eligible, skips_gates, base, files }: ResultOf<typeof judgeFastTrack>) {
  if (files.length === 0) {
    const since = base === null ? '' : ` since ${base.slice(0, 12)}`;
    return `Nothing has changed${since}. To judge commits, name their start with --base.`;
  }
  const barred = files.filter(({ qualifies }) => !qualifies);
  const verdict = eligible
    ? `Fast track: this change may skip ${skips_gates.join(', ')}.`
    : `No fast track: ${barred.length} of ${plural(files.length, 'file')} cannot skip the gates.`;
  const rows = [...barred, ...files.filter(({ qualifies }) => qualifies)].map((file) => [
    mark(file.qualifies),
    file.path,
    file.kind,
    file.reason,
  ]);
  return paragraphs(
    style.bold(verdict),
    table([{}, { shrinks: true }, {}, { shrinks: true }], rows),
  );
}

export const fastTrack = operationCommand({
  name: 'fast-track',
  examples: [
    'baton fast-track',
    'baton fast-track --base HEAD~1',
    'baton fast-track task TASK-007',
  ],
  operation: judgeFastTrack,
  flags: { '--base <ref>': 'base', '--head <ref>': 'head' },
  render: renderJudgement,
  isNo: ({ eligible }) => !eligible,
  subcommands: [
    operationCommand({
      name: 'task',
      examples: ['baton fast-track task TASK-007'],
      operation: fastTrackTask,
      arguments: { '<id>': 'task_id' },
      render: ({ task_id, skipped_gate }) =>
        `${task_id} no longer waits for ${skipped_gate}. It completes only if its change is cosmetic.`,
    }),
  ],
});

export const maintenance = operationCommand({
  name: 'maintenance',
  summary: 'List the recurring tasks, and queue those that are due.',
  examples: ['baton maintenance', 'baton maintenance --now dependencies'],
  operation: runMaintenance,
  flags: { '--now <task>': 'name' },
  render: ({ waits_for_gate, queued, tasks }) =>
    paragraphs(
      tasks.length === 0
        ? 'baton.yaml has no recurring tasks.'
        : table(
            ['NAME', 'EVERY', 'NEXT (UTC)', 'LATEST', { title: 'TITLE', shrinks: true }],
            tasks.map(({ name, every, next_due_at, latest, title }) => [
              name,
              every,
              next_due_at?.slice(0, 16).replace('T', ' '),
              latest && `${latest.task_id} ${latest.status.replace('_', ' ')}`,
              title,
            ]),
          ),
      lines(
        queued.length > 0 && `Queued ${queued.join(', ')}.`,
        waits_for_gate && `The schedule starts when gate ${waits_for_gate} is approved.`,
      ),
    ),
});
