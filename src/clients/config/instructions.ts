import type { FileEdit } from '../../repo/setup/changes.ts';
import { markedBlock } from '../../repo/setup/marked-block.ts';

/** Every file of instructions that some client reads. */
export const INSTRUCTION_FILES = [
  'AGENTS.md',
  'CLAUDE.md',
  '.claude/CLAUDE.md',
  'GEMINI.md',
  '.github/copilot-instructions.md',
];

/** Every conversation pays for these lines. The details come with the server's own instructions. */
const BODY = `## Task queue

Agents share this repository through Baton (MCP server \`baton\`). When asked to work from the queue:

1. Take a task with \`dequeue_task\` (\`baton next\`), and read its brief.
2. Do that task only, inside its scope. \`log_progress\` (\`baton note\`) leaves notes for a successor.
3. Finish with \`complete_task\` (\`baton done\`) and notes. Baton runs the checks; if it refuses, fix the cause and call again.

Never stop while you hold a task: complete it, or use \`update_task_status\` (\`blocked\`, or \`queued\` to hand it back). \`create_escalation\` asks a person.
Add work with \`enqueue_task\`: small tasks, with \`dependencies\` and a \`scope\`.
Baton writes your session's log. Without MCP, or after work outside the queue, stop with \`baton session end --summary TEXT --notes TEXT\`.
Do not edit \`.agents/HANDOFF.md\`; Baton generates it.`;

export function instructionsIn(path: string): FileEdit {
  const markers = ['<!-- baton:begin -->', '<!-- baton:end -->'] as const;
  return markedBlock({ path, purpose: 'instructions', markers, body: BODY });
}
