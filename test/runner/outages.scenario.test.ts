import { describe, expect, test } from 'vitest';
import { OutputReader, outageInError, requireClient } from '../../src/clients/api.ts';
import { DAY, HOUR, MINUTE, SECOND } from '../../src/kernel/clock.ts';
import { judgeLaunch } from '../../src/runner/launch-outcome.ts';
import { Vendors } from '../../src/runner/vendors.ts';
import { finishes, scriptedRun } from './scripted-run.ts';
import { says, withStandIns } from './stand-ins.ts';

const codexFails = (message: string) => ({ type: 'turn.failed', error: { message } });
const claudeFails = (result: string) => ({ type: 'result', is_error: true, result });
const rejected = (fields = {}) => ({
  type: 'rate_limit_event',
  rate_limit_info: { status: 'rejected', resetsAt: 2_000_000_000, ...fields },
});
const CODEX_AT_WORK = { type: 'item.started', item: { type: 'command_execution', command: 'ls' } };

/** What a launch comes to in which the client printed these events, having changed a file. */
function judge(client: string | null, events: unknown[], { hasChanged = true, ...ending } = {}) {
  const lines = events.map((event) => (typeof event === 'string' ? event : JSON.stringify(event)));
  const output = lines.join('\n');
  const reader = client && new OutputReader(requireClient(client).headless);
  reader?.write(output);
  const launch = { exitCode: 1, duration: SECOND, output, report: reader?.finish(), ...ending };
  const outcome = judgeLaunch(launch, { hasChanged, taskText: 'Add a page' });
  return outcome.outage?.kind ?? outcome.problem?.code ?? outcome.kind;
}

describe("whose fault a launch's failure is", () => {
  test.each([
    ['Selected model is at capacity. Please try a different model.', 'unavailable'],
    ["We're currently experiencing high demand, which may cause temporary errors.", 'unavailable'],
    ['stream disconnected before completion: error sending request', 'unavailable'],
    ['unexpected status 503 Service Unavailable', 'unavailable'],
    ['Your workspace is out of credits. Add credits to continue.', 'account'],
    ['You hit your spend cap set in your workspace.', 'account'],
    ['You’ve hit your usage limit. Purchase more credits or try again later.', 'limit'],
    ["Codex ran out of room in the model's context window.", 'AGENT_CRASHED'],
    ['The patch failed at line 503.', 'AGENT_CRASHED'],
  ])('Codex: %s', (message, expected) => {
    expect(judge('codex', [CODEX_AT_WORK, codexFails(message)])).toBe(expected);
  });

  test.each([
    ['Credit balance is too low', 'account'],
    ['Invalid API key · Please run /login', 'account'],
    ["You're out of extra usage · resets 3pm", 'limit'],
    ['API Error: 500 {"type":"error","error":{"type":"api_error"}}', 'unavailable'],
    ['API Error: Connection error.', 'unavailable'],
    ['Context limit reached', 'AGENT_CRASHED'],
  ])('Claude Code: %s', (message, expected) => {
    expect(judge('claude', [claudeFails(message)])).toBe(expected);
  });

  test('a time-out is the vendor’s only while the client is still retrying', () => {
    const retry = { type: 'system', subtype: 'api_retry', error_status: 529 };
    const reply = { type: 'assistant', message: { content: [] } };
    const reconnect = { type: 'error', message: 'Reconnecting... 1/5 (stream disconnected)' };
    const ending = { timedOut: true, exitCode: null };

    expect(judge('claude', [reply, retry], ending)).toBe('unavailable');
    expect(judge('claude', [retry, reply], ending)).toBe('AGENT_TIMED_OUT');
    expect(judge('codex', [CODEX_AT_WORK, reconnect], ending)).toBe('unavailable');
    expect(judge('codex', [reconnect, CODEX_AT_WORK], ending)).toBe('AGENT_TIMED_OUT');
  });

  test('an agent that ends well with its work done has met no limit, whatever it says', () => {
    const words = 'The server now answers 429 Too Many Requests';
    const done = { exitCode: 0 };

    expect(judge(null, [words], done)).toBe('submitted');
    expect(judge('claude', [{ type: 'result', result: words }, words], done)).toBe('submitted');
    expect(judge(null, [`BATON_NO_CHANGE: ${words}`], { ...done, hasChanged: false })).toBe(
      'submitted',
    );
    expect(judge(null, [words])).toBe('limit');
  });

  test("Claude Code's `rejected` is no limit for an account that pays for extra usage", () => {
    const crash = claudeFails('Something broke');

    expect(judge('claude', [rejected({ isUsingOverage: true }), crash])).toBe('AGENT_CRASHED');
    expect(judge('claude', [rejected(), crash])).toBe('limit');
  });
});

test('the time that a vendor names is read', () => {
  const now = new Date(2030, 0, 1, 14, 0).getTime();
  const wait = (words: string) => {
    const { resetsAt } = outageInError(`You've hit your usage limit. ${words}`, now);
    return resetsAt && resetsAt - now;
  };

  expect(wait('Try again at 3:05 PM.')).toBe(HOUR + 6 * MINUTE);
  expect(wait('Upgrade, or try again at Jan 2nd, 2030 12:00 PM.')).toBe(22 * HOUR + MINUTE);
  expect(wait('Try again in 1 day 2 hours 5 minutes.')).toBe(DAY + 2 * HOUR + 5 * MINUTE);
  expect(wait('Your quota will reset after 1h2m3s.')).toBe(HOUR + 2 * MINUTE + 3 * SECOND);
  expect(wait('Try again at 9:00 AM.')).toBeNull();
  expect(wait('Try again later.')).toBeNull();
});

test('a vendor that stays away is waited for through a five-hour limit, and then leaves', () => {
  const vendors = new Vendors(MINUTE);
  const outcome = { kind: 'outage', outage: outageInError('Too Many Requests') };
  let now = 0;
  for (; now < DAY; now += vendors.pauseLeft('codex', now)) {
    vendors.recordOutcome('codex', outcome, now);
    if (vendors.retirement('codex')) break;
  }

  expect(now).toBe(5 * HOUR + 31 * MINUTE);
});

test('vendors that are busy, unpaid or silent cost the task nothing', async () => {
  const project = await scriptedRun({
    settings: { runner: { rate_limit_pause_seconds: 0.1 } },
    tasks: { a: '' },
  });
  const standIns = withStandIns({
    claude: `${says(claudeFails('Credit balance is too low'))}; exit 1`,
    opencode: 'sleep 600',
    codex: `if [ -e "$NOTES/again" ]; then touch a.txt; ${says({ type: 'turn.completed' })}; exit; fi
      touch "$NOTES/again"; ${says(codexFails('Selected model is at capacity.'))}; exit 1`,
  });

  const stalled = await project.cli(
    ['run', '--agent', 'claude,opencode', '--timeout', '4'],
    standIns,
  );
  const { stdout } = await finishes(project.cli(['run', '--agent', 'codex'], standIns));

  expect(stalled.stdout).toMatch(/claude refuses this account \(Credit.*out of this run/);
  expect(stalled.stdout).toMatch(/opencode could not start \(it gave no sign of work/);
  expect(stdout).toMatch(/codex is unavailable .*paused for 100ms/);
  expect(await project.task('a')).toMatchObject({ status: 'complete', retry_count: 0 });
});

test('a task that is cut short again and again is set aside, with no attempt spent', async () => {
  const project = await scriptedRun({
    settings: { runner: { rate_limit_pause_seconds: 0.01 } },
    tasks: { a: 'echo more >> a.txt; echo "Too Many Requests"; exit 1' },
  });

  const { code, stdout } = await project.run();

  expect(code).toBe(1);
  expect(stdout).toContain('was set aside after its vendor cut it short 5 times');
  expect(project.launches()).toEqual(Array(5).fill('a exec-1 1.1'));
});
