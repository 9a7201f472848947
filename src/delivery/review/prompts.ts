import type { ReviewerPrompt } from '../../kernel/settings/runner.ts';

/** What a reviewer is told to look for. A worker is given these by its `prompt` setting. */
export const REVIEWER_PROMPTS: Record<ReviewerPrompt, { description: string; text: string }> = {
  'auto-reviewer': {
    description: 'Review work that waits: does it do what was asked, and do its tests show it?',
    text: `Judge whether the work does what the task asks. Passing checks do not show that, since the author could edit them.
- Go through the task point by point, and find the code that does each. Look for what is missing, stubbed or hard-coded, and for changes that nobody asked for.
- Read the tests. Would they fail without the change? Was an old test or a check weakened, skipped or removed, and does the task call for that?
- Read the code around the change, and its callers. Look for bad input, failures and edge cases that it mishandles, and for something that the project already has and it writes again.`,
  },
  'security-scanner': {
    description: 'Review work that waits for what would let somebody in, or let data out.',
    text: `Judge whether the work makes the project less safe. Follow each value that a stranger controls to where it is used.
- Injection: queries, shell commands, paths, markup, templates, regular expressions and deserialised data.
- Access: a route or an operation that does not check who is calling, or whose data it is.
- Secrets: credentials in the code, the logs or an error; weak randomness or home-made cryptography; a safeguard that was turned off.
- Reach: new dependencies, install scripts, network calls and changes to CI.
Report a fault only if you can say who could exploit it and how. Read the code; attack no running system.`,
  },
  'qa-validator': {
    description: 'Review work that waits by using it, as the person who asked for it would.',
    text: `Judge the work by running it, as the person who asked for it would.
- List what the task promises, and try each through the project's public interface, with a command or a small script of your own.
- Then try what users do by mistake: empty, huge, repeated and malformed input, and steps in the wrong order.
- Try what worked before and lies next to the change. See that the docs and the messages match what happens.
For each fault, give the steps, what you expected and what you got. If you could not run the work, say so, and do not approve it on that ground.`,
  },
};
