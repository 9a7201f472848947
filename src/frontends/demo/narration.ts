import type { EventView } from '../../views/overview/api.ts';
import { style } from '../cli/terminal.ts';

export function narrationLine(seconds: number, who: string, text: string): string {
  return `${style.dim(`${seconds.toFixed(1).padStart(5)}s`)}  ${who.padEnd(8)}  ${text}`;
}

/** What an entry of Baton's event log means, as who and what; nothing if it is not worth a line. */
export function narrate({ type, task_id, actor, data }: EventView, title: string) {
  const task = style.bold(task_id ?? '');
  const lines: Record<string, [who: string, text: string]> = {
    'task.claimed': [
      actor,
      `claims ${task}: ${title}${data.run === 1 ? '' : ` (run ${data.run})`}`,
    ],
    'task.progress': [actor, `notes: ${data.message}`],
    'task.verifying': [actor, `says that ${task} is done and its tests pass`],
    'task.refused': ['baton', `${style.red(`✗ refuses ${task_id}.`)} ${data.reason}`],
    'task.questioned': ['baton', `${style.red(`✗ flags ${task_id}.`)} ${data.reason}`],
    'task.completed': ['baton', `${style.green(`✓ ${task_id} is complete`)} (${data.evidence})`],
    'task.run_failed': [
      'baton',
      `${style.red(`✗ takes back ${task_id}, and saves its work.`)} ${data.reason}`,
    ],
    'decision.raised': [actor, `${style.magenta('asks a person:')} ${data.summary}`],
    'decision.resolved': [actor, `answers: ${data.option}`],
  };
  return lines[type];
}
