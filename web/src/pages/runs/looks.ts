import { SECOND } from '../../../../src/kernel/clock.ts';
import type { Result } from '../../api/client.ts';
import type { Look } from '../../components/badge.tsx';
import { formatMoney, formatNumber } from '../../format.ts';

export type Run = Result<'list_runs'>['runs'][number];

/** A runner's heartbeat is no event, and neither is its death, so these pages ask again by the clock. */
export const READ_AGAIN = 2 * SECOND;

export const RUN_LOOKS: Record<Run['status'], Look> = {
  running: { label: 'Running', tone: 'violet', icon: 'running' },
  paused: {
    label: 'Paused',
    tone: 'amber',
    icon: 'stalled',
    meaning: 'Agents at work finish, and no other starts.',
  },
  stopping: { label: 'Stopping', tone: 'amber', icon: 'waiting' },
  finished: { label: 'Finished', tone: 'green', icon: 'check' },
  stalled: {
    label: 'Stalled',
    tone: 'orange',
    icon: 'question',
    meaning: 'It ended with tasks left that it could not start.',
  },
  interrupted: {
    label: 'Interrupted',
    tone: 'neutral',
    icon: 'cancelled',
    meaning: 'Somebody stopped it. Its work is saved.',
  },
  failed: { label: 'Failed', tone: 'red', icon: 'failed' },
  died: { label: 'Died', tone: 'red', icon: 'bolt', meaning: 'Its process ended without a word.' },
};

export function titleOf({ title }: Run): string {
  return title ?? 'The whole queue';
}

/** Money where it is known, else tokens, else nothing. */
export function costOf(spending: Run['spending']): string | undefined {
  const { cost_usd, runs_without_cost, input_tokens, output_tokens } = spending;
  if (cost_usd !== null) return `${formatMoney(cost_usd)}${runs_without_cost > 0 ? '+' : ''}`;
  const tokens = (input_tokens ?? 0) + (output_tokens ?? 0);
  return tokens > 0 ? `${formatNumber(tokens)} tokens` : undefined;
}
