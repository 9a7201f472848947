import { type Held, levelOf } from '../core/tasks/api.ts';
import { gistOf } from '../delivery/proof/api.ts';
import { formatDuration } from '../kernel/clock.ts';
import { unique } from '../kernel/collections.ts';
import { listSome, plural } from '../kernel/text.ts';
import { fromJson } from '../store/json.ts';
import type { Proof } from '../store/schema/submissions.ts';
import type { RunEvent } from './board.ts';

interface Ending extends Held {
  /** Of the task's latest submission. */
  proof: Proof | null;
}

/** One line on how a job ended. `reason` is the runner's own, if it handed the task back. */
export function describeEnding(ended: Ending, reason: string | undefined, log?: string): RunEvent {
  const { task, claim } = ended;
  const stored = fromJson(task.problem);
  const problem = stored ? gistOf(stored) : 'No reason given.';
  const event = (tone: RunEvent['tone'], message: string) => ({
    tone,
    task_id: task.id,
    message: `${message}${describeRemains(ended)}`,
  });
  switch (claim.state) {
    case 'completed':
      return event('plain', describeCompletion(ended));
    case 'failed': {
      const fate = task.status === 'escalated' ? ' It now waits for a person.' : '';
      return event('bad', `run ${task.retry_count} failed. ${problem}${fate} Output: ${log}`);
    }
    case 'blocked':
      return event('notice', task.status === 'blocked' ? `is blocked: ${problem}` : 'was stopped');
    case 'handed_back': {
      const said = fromJson(claim.report)?.reason;
      return event('notice', `handed back at no cost: ${reason ?? said}`);
    }
    case 'cancelled':
      return event(
        'notice',
        task.status === 'queued' ? 'was taken back, at no cost' : 'was cancelled',
      );
    default:
      return event('notice', 'was taken by another worker after its lease ran out');
  }
}

function describeCompletion({ task, claim, proof }: Ending): string {
  const work = fromJson(claim.work);
  const time = formatDuration((claim.ended_at ?? claim.started_at) - claim.started_at);
  const change = work ? `${plural(work.files.length, 'file')} changed` : 'no change';
  const state = task.status === 'complete' ? 'complete' : 'ready for review';
  return `${state} in ${time} (evidence: ${task.evidence}), ${change}${describeProof(proof)}`;
}

function describeProof(proof: Proof | null): string {
  if (levelOf(proof) === 'proven') return '; proven by a test that fails without the change';
  const codes = unique(proof?.flags.map(({ code }) => code) ?? []);
  return codes.length > 0 ? `; flagged: ${codes.join(', ')}` : '';
}

/** Where to find what the agent made, and the saved commit does not hold. */
function describeRemains({ claim }: Held): string {
  const { left_out = [], set_aside = [] } = fromJson(claim.work) ?? {};
  const remains = [
    left_out.length > 0 && `left out, and kept in ${claim.worktree}: ${listSome(left_out)}`,
    set_aside.length > 0 && `set aside by the agent, and kept in git: ${set_aside.join(', ')}`,
  ];
  return remains.map((part) => (part ? `; ${part}` : '')).join('');
}
