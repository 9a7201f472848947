import { expect, test } from 'vitest';
import { scriptedRun } from './scripted-run.ts';
import { says, withStandIns } from './stand-ins.ts';
import { transcriptsOf } from './transcripts.ts';

const WORKS = says(
  { type: 'system', subtype: 'init', session_id: 'talk-1' },
  {
    type: 'assistant',
    message: { content: [{ type: 'tool_use', name: 'Bash', input: { command: 'ls' } }] },
  },
  { type: 'user', message: { content: [{ type: 'tool_result', content: 'a.txt' }] } },
  { type: 'result', result: 'Done.' },
);

test("a review's comments continue the conversation, and one that is gone is started afresh", async () => {
  const project = await scriptedRun({
    settings: { review: { person: 'always' } },
    tasks: { a: '' },
  });
  const standIns = withStandIns({
    claude: `case "$*" in
      *"--resume talk-1"*) [ -e "$NOTES/forgotten" ] && { echo "No conversation found" >&2; exit 1; } ;;
      esac
      echo more >> a.txt; ${WORKS}`,
  });
  const run = () => project.cli(['run', '--agent', 'claude'], standIns);
  await run();

  await project.call('revise_work', { task_id: 'a', summary: 'Name it better' });
  await run();
  expect(project.note('claude.args')).toContain('--resume talk-1');
  expect(project.note('claude.input')).toMatch(/^a has come back to you.*Name it better/s);

  await project.call('revise_work', { task_id: 'a', summary: 'Shorter' });
  await project.call('tell_agent', { task_id: 'a', message: 'And keep the tests' });
  project.signal('forgotten');
  await run();
  expect(project.note('claude.args')).not.toContain('--resume');
  expect(project.note('claude.input')).toMatch(/Shorter.*And keep the tests/s);

  const entries = [{ kind: 'prompt' }, { title: 'Bash ls' }, { kind: 'result', text: 'a.txt' }];
  expect(await transcriptsOf(project.call, 'a')).toMatchObject([
    { resumed: false, entries },
    { resumed: true, entries },
    { resumed: true, outcome: expect.stringContaining('could not resume') },
    { resumed: false, entries },
  ]);
  expect(await project.task('a')).toMatchObject({ status: 'in_review', retry_count: 0 });
  expect((await project.call('list_messages', { task_id: 'a' })).messages).toMatchObject([
    { delivered_by: 'launch' },
  ]);
});
