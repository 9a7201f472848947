import type { EntryView, LaunchView, MessageView, Sighting } from '../../agents/launches/api.ts';
import { oneLine, plural } from '../../kernel/text.ts';
import { indent, lines, prose, style } from './terminal.ts';

interface Options {
  isFull: boolean;
  /** Several tasks are shown together, so each line says which it is from. */
  isLabelled: boolean;
}

const LINES_OF_A_RESULT = 8;

const ROUTES = {
  conversation: 'in its conversation',
  launch: 'in a new launch',
  hook: 'through its hook',
  call: "with a call's reply",
};

export function describeSighting(sighting: Sighting, { isFull, isLabelled }: Options): string {
  if (sighting.type === 'message') return describeMessage(sighting.message);
  if (sighting.type !== 'entry') return describeLaunch(sighting.launch, sighting.type);
  const text = describeEntry(sighting.entry, isFull);
  const label = style.dim(`${oneLine(sighting.subject)} │`);
  return isLabelled && text ? text.replace(/^/gm, () => `${label} `) : text;
}

function describeLaunch(launch: LaunchView, moment: 'started' | 'ended'): string {
  const { task_id, plan_id, worker_id, role, resumed, outcome } = launch;
  const who = `${task_id ?? plan_id}: ${worker_id}`;
  if (moment === 'ended') return style.bold(oneLine(`── ${who}: ${outcome}`));
  const doing = { worker: resumed ? 'resumes' : 'starts', reviewer: 'reviews', planner: 'plans' }[
    role
  ];
  return style.bold(oneLine(`── ${who} ${doing} at ${timeOf(launch.started_at)}`));
}

function describeMessage(message: MessageView): string {
  const { sent_by, task_id, delivered_at, delivered_to, delivered_by } = message;
  const state =
    delivered_at && delivered_by
      ? `delivered to ${delivered_to} at ${timeOf(delivered_at)}, ${ROUTES[delivered_by]}`
      : 'not delivered yet';
  const heading = oneLine(`» ${sent_by} to ${task_id}, ${state}`);
  return lines(style.cyan(heading), indent(prose(message.text)));
}

function describeEntry({ kind, title, text, failed }: EntryView, isFull: boolean): string {
  const whole = prose(text);
  const body = isFull ? whole : firstLines(whole);
  const heading = oneLine(title ?? '');
  switch (kind) {
    case 'prompt':
      return isFull ? style.dim(whole) : '';
    case 'tool':
      return lines(style.blue(`→ ${heading}`), style.dim(indent(body)));
    case 'edit':
      return lines(
        style.blue(`± ${heading}`),
        indent(body.split('\n').map(colourChange).join('\n')),
      );
    case 'result':
      return failed ? style.red(indent(body || 'It failed.')) : style.dim(indent(body));
    case 'check':
      return lines(
        failed ? style.red(`✗ ${heading}`) : style.green(`✓ ${heading}`),
        (failed || isFull) && indent(whole),
      );
    case 'notice':
      return style.yellow(`[${whole}]`);
    default:
      return whole;
  }
}

function colourChange(line: string): string {
  if (line.startsWith('+')) return style.green(line);
  return line.startsWith('-') ? style.red(line) : line;
}

function firstLines(text: string): string {
  const all = text.split('\n');
  const rest = all.length - LINES_OF_A_RESULT;
  return rest > 1
    ? lines(...all.slice(0, LINES_OF_A_RESULT), `… ${plural(rest, 'more line')}`)
    : text;
}

function timeOf(time: string): string {
  return new Date(time).toTimeString().slice(0, 8);
}
