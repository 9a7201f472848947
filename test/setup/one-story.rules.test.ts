import { expect, test } from 'vitest';
import { instructionsIn } from '../../src/clients/config/instructions.ts';
import { instructions } from '../../src/frontends/mcp/instructions.ts';
import { fillTemplate } from '../../src/records/journal/api.ts';

const TEXTS = {
  'the instruction block': await instructionsIn('AGENTS.md').install(undefined),
  'the session protocol': fillTemplate('SESSION-PROTOCOL.md'),
  "the server's instructions": instructions(false),
};

test.each(Object.entries(TEXTS))('%s has the same steps in the same order', (_name, text) => {
  const steps =
    /^1\. .*dequeue_task.*\n2\. Do that task only.*log_progress.*\n3\. .*complete_task/m;
  expect(text).toMatch(steps);
  expect(text).toMatch(
    /update_task_status[\s\S]*create_escalation[\s\S]*Baton writes your session's log/,
  );
  expect(text).toContain('.agents/HANDOFF.md');
  expect(text).not.toContain('session start');
});
