import { inlineCode } from '../kernel/markdown.ts';
import { listSome } from '../kernel/text.ts';

/** What an agent can say, each at the start of a line of its output. */
export const NO_CHANGE = 'BATON_NO_CHANGE';
export const FAILED = 'BATON_FAILED';
export const EXPLAIN = 'BATON_EXPLAIN';

export interface Circumstances {
  taskId: string;
  /** Earlier work on the task is already in the files. */
  isResumed: boolean;
  conflicts: string[];
  /** The merge that left them is still open. */
  isMerging: boolean;
  setupFailed: boolean;
}

/** What a conversation that knows the task is told next: a refusal, or nothing but messages. */
export function composeFollowUp(taskId: string, refusal: string | undefined): string {
  const rules = 'The rules of this run still hold.';
  return refusal === undefined
    ? `You were working on ${taskId}, and your changes are still in the files. ${rules}\n`
    : `Your work on ${taskId} was not accepted. It is still in the files: mend it. ${rules}\n\n${refusal}\n`;
}

/** For a conversation that is given the whole brief again, and must not go by its memory of the files. */
export function reintroduceTask(taskId: string): string {
  return `${taskId} has come back to you. The files may have changed since you saw them. This is how it stands now.\n\n`;
}

export function composeMessages(messages: string): string {
  const advice = 'Act on this, even where it differs from the task, and then finish the task.';
  return `\n## New from a person\n${advice}\n\n${messages}\n`;
}

/** The brief, with what an agent must know about working unattended. */
export function composePrompt(brief: string, circumstances: Circumstances): string {
  const { taskId, isResumed, conflicts, isMerging, setupFailed } = circumstances;
  const rules = [
    `Do ${taskId}, and nothing else, in the current folder. It is a git worktree of your own.`,
    isResumed &&
      'The work so far is already in these files. Build on it; there is nothing to merge.',
    conflicts.length > 0 &&
      `A merge left conflicts in ${listSome(conflicts.map(inlineCode), 20)}. Edit those files to ` +
        'keep what both sides meant, and remove the markers.',
    isMerging &&
      'That merge is in progress, as `git status` shows: "ours" is the branch, and "theirs" is the ' +
        'work to land. You need not conclude it, and must not abort it.',
    setupFailed && "The project's set-up command fails on these files. Mend that first.",
    "Baton's trigger_validation tool runs the checks, at no cost in attempts.",
    'Leave your changes in the files and stop. Baton commits them, runs the checks and merges them.',
    'End with a few lines for whoever builds on your work.',
    // The marker never starts a line here, so that an agent which echoes its prompt says nothing.
    `If no change is needed, end with a line that starts with \`${NO_CHANGE}:\` and says why.`,
    `If you cannot do the task, do not pretend to: end with such a line that starts with \`${FAILED}:\`.`,
    "Nobody reads your questions as you work. If only a person can decide, use Baton's " +
      'create_escalation tool with this task_id, and stop.',
  ];
  const list = rules.flatMap((rule) => (rule ? `- ${rule}` : []));
  return `${brief}\n\n## How this run works\n${list.join('\n')}\n`;
}
