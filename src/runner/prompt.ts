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
  setupFailed: boolean;
}

/** The brief, with what an agent must know about working unattended. */
export function composePrompt(brief: string, circumstances: Circumstances): string {
  const { taskId, isResumed, conflicts, setupFailed } = circumstances;
  const rules = [
    `Do ${taskId}, and nothing else, in the current folder. It is a git worktree of your own.`,
    isResumed &&
      'The work so far is already in these files. Build on it; there is nothing to merge.',
    conflicts.length > 0 &&
      `A merge left conflicts in ${listSome(conflicts.map(inlineCode), 20)}. Edit those files to ` +
        'keep what both sides meant, and remove the markers.',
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
