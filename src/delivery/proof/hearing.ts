import { claimsOn, submissionsOf } from '../../core/tasks/api.ts';
import type { SubmittedWork } from '../../engine/feature.ts';
import { fromJson } from '../../store/json.ts';
import type { ClaimRow, TaskProblem, TaskRow } from '../../store/schema/queue.ts';
import type { Proof, ProofFlag } from '../../store/schema/submissions.ts';
import type { Reader } from '../../store/sql.ts';

const LISTED_FLAGS = 10;
const CHOICES = 'Each of these is a respectable answer:';

export function isAboutAcceptance({ code }: ProofFlag): boolean {
  return code.startsWith('acceptance_');
}

/**
 * What the task's workers have been told since it was last edited or reviewed. This is read from
 * the stored submissions, so a worker hears once whatever process it calls, and however often.
 */
export async function unansweredFlags(reader: Reader, task: TaskRow, exceptId?: string) {
  const all = (await submissionsOf(reader, task.id)).filter(({ id }) => id !== exceptId);
  if (all.length === 0) return [];
  const claims = await claimsOn(reader, task.id);
  const accepted = claims.filter(({ state }) => state === 'completed');
  const since = Math.max(0, ...accepted.map(({ ended_at }) => ended_at ?? 0));
  return all
    .filter(({ claim_id }) => !accepted.some(({ id }) => id === claim_id))
    .filter(({ created_at, task_version }) => created_at >= since && task_version === task.version)
    .flatMap(({ proof }) => fromJson(proof)?.flags ?? []);
}

export function listFlags(flags: readonly ProofFlag[]): string {
  const lines = flags.slice(0, LISTED_FLAGS).map(({ path, line, message }) => {
    const place = [path, line].filter((part) => part !== null).join(':');
    return `- ${place && `${place}: `}${message}`;
  });
  const more = flags.length - lines.length;
  return [...lines, ...(more > 0 ? [`- And ${more} more.`] : [])].join('\n');
}

/** How this kind of worker explains itself, and how it gives up. */
export function waysOut({ holder, task_id }: ClaimRow): { explain: string; giveUp: string } {
  if (holder === 'runner') {
    // Neither marker starts a line here, so that an agent which echoes its prompt says nothing.
    const endWith = (marker: string) =>
      `end with a line that starts with \`${marker}:\` and says why`;
    return { explain: endWith('BATON_EXPLAIN'), giveUp: endWith('BATON_FAILED') };
  }
  const explain = 'complete it again with `explanation`';
  if (holder === 'server') return { explain, giveUp: 'call complete_task with status "failed"' };
  return {
    explain: `run \`baton done ${task_id} --explain "why"\`, or ${explain}`,
    giveUp: `run \`baton fail ${task_id} "why"\``,
  };
}

/** An agent that is offered an honest way out is far less likely to cheat. */
function choices(claim: ClaimRow, mend: string): string {
  const { explain, giveUp } = waysOut(claim);
  return [
    CHOICES,
    `- ${mend}`,
    `- "This test is wrong", or "this change is right": ${explain}. The work goes to review as it is.`,
    `- "I cannot do this": ${giveUp}.`,
  ].join('\n');
}

/** A refusal for a person who watches: of proof's, the first finding, and none of the instructions. */
export function gistOf({ message }: TaskProblem): string {
  const end = message.indexOf(`\n${CHOICES}\n`);
  if (end === -1) return message;
  const [verdict, first, ...others] = message.slice(0, end).split('\n- ');
  const label = others.length > 0 ? 'First finding' : 'Finding';
  return `${verdict} ${label}: ${first}`;
}

export function flagsRefusal({ claim }: SubmittedWork, proof: Proof, output?: string): TaskProblem {
  const message = [
    'The checks pass, but they do not show that the task is done. No attempt was spent.',
    listFlags(proof.flags),
    choices(claim, 'Mend it. What is still flagged next time goes to review.'),
  ].join('\n');
  const shown = { ...proof, flags: proof.flags.slice(0, LISTED_FLAGS) };
  return { code: 'PROOF_FLAGGED', message, proof: shown, output };
}

export function acceptanceRefusal(
  { claim }: SubmittedWork,
  unmet: readonly ProofFlag[],
  output?: string,
): TaskProblem {
  const message = [
    "The work does not pass the task's acceptance tests.",
    listFlags(unmet),
    choices(claim, 'Mend the code, by what the task describes. Editing these tests has no effect.'),
    '',
  ].join('\n');
  return { code: 'ACCEPTANCE_FAILED', message, output };
}
