import { unique, valueAt } from '../../kernel/collections.ts';
import { fenced, inlineCode, inlineText } from '../../kernel/markdown.ts';
import { clip } from '../../kernel/text.ts';
import { EXAMPLE_HANDOFF } from './document.ts';
import { HANDOFF_ATTEMPTS, type HandoffVerdict, type HandoffViolation } from './verdict.ts';

/** The agent that a document names as its sender, even if the rest of it is invalid. */
export function agentOf(document: unknown): string | undefined {
  const agent = valueAt(document, 'handoff', 'agent');
  return typeof agent === 'string' && agent.trim() ? clip(agent.trim(), 200) : undefined;
}

/** The verdict as a message for the agent. From the second attempt on it includes an example. */
export function markdownReport(verdict: HandoffVerdict, agent: string | undefined, attempt = 1) {
  const { valid, errors, warnings } = verdict;
  const sender = `**Agent:** ${inlineText(agent ?? 'unknown')}`;
  const warningList = numbered(warnings.map(({ path, message }) => `${path}: ${message}`));
  const parts = valid
    ? ['## ✅ HANDOFF VALIDATION PASSED', sender, titled('Warnings', warningList)]
    : [
        '## ❌ HANDOFF VALIDATION FAILED',
        `${sender}\n**Attempt:** ${attempt} of ${HANDOFF_ATTEMPTS}`,
        titled('Schema Violations', numbered(errors.map(describeViolation), '\n\n')),
        titled('Warnings', warningList),
        titled('Required Corrections', numbered(corrections(verdict))),
        attempt > 1 && titled('Example', fenced(JSON.stringify(EXAMPLE_HANDOFF, null, 2), 'json')),
        attempt < HANDOFF_ATTEMPTS
          ? 'Please resubmit a corrected handoff.'
          : 'That was the last attempt: a person must now say how to go on.',
      ];
  // Without the empty line, Markdown would read the last sentence and the rule as a heading.
  return `---\n${parts.filter(Boolean).join('\n\n')}\n\n---`;
}

function describeViolation({ path, message, actual, expected }: HandoffViolation): string {
  return [
    `**Path:** ${path || '/'}`,
    `   - Message: ${inlineText(message)}`,
    ...(message.startsWith('Missing')
      ? []
      : [`   - Actual: ${inlineCode(JSON.stringify(actual))}`]),
    `   - Expected: ${inlineCode(JSON.stringify(expected))}`,
  ].join('\n');
}

/** One instruction for a mistake that was made in many entries of a list. */
function corrections({ errors, warnings }: HandoffVerdict): string[] {
  if (errors.length === 0) return warnings.map(({ path }) => `Deal with the warning at ${path}`);
  const instructions = errors.map(({ path, message, expected }) => {
    if (path === '') return 'Send one JSON object with `handoff`, `next_agent` and `next_action`';
    const [, list, field] = /^\/(.+)\/\d+\/(\w+)$/.exec(path) ?? [];
    const name = `\`${field ?? path.slice(1).replaceAll('/', '.')}\``;
    const where = list ? ` in all ${list.replaceAll('/', '.')} entries` : '';
    return `${message.startsWith('Missing') ? 'Add' : 'Correct'} ${name}${where}: ${expected}`;
  });
  return unique(instructions);
}

function numbered(items: string[], separator = '\n'): string {
  return items.map((item, index) => `${index + 1}. ${item}`).join(separator);
}

function titled(title: string, body: string): string {
  return body && `### ${title}\n\n${body}`;
}
