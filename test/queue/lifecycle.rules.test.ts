import { expect, test } from 'vitest';
import { isFinished, isHeld, MOVERS, TRANSITIONS, whyNot } from '../../src/core/lifecycle.ts';
import { TASK_STATUSES } from '../../src/store/schema/queue.ts';

const NAMES = Object.keys(TRANSITIONS);
const IMPORTS = 'import_blocked import_cancelled import_complete import_queued';

/** Everything that each mover may do to a task of each status. What is not listed is forbidden. */
const ALLOWED = {
  queued: {
    holder: 'restore',
    agent: `block cancel claim ${IMPORTS}`,
    person: `block cancel claim ${IMPORTS} take_back`,
    baton: 'block cancel escalate',
  },
  in_progress: {
    holder: 'complete fail_last_run fail_run hand_back hold_for_review refuse start_checks',
    agent: 'block cancel',
    person: 'block cancel take_back',
    baton: 'block cancel',
  },
  verifying: {
    holder: 'complete fail_last_run fail_run hand_back hold_for_review refuse',
    agent: 'block cancel',
    person: 'block cancel take_back',
    baton: 'block cancel end_checks',
  },
  blocked: {
    holder: '',
    agent: `block cancel ${IMPORTS} unblock`,
    person: `block cancel ${IMPORTS} take_back unblock`,
    baton: 'block cancel unblock',
  },
  escalated: {
    holder: 'restore',
    agent: 'cancel',
    person: 'abandon cancel retry take_back',
    baton: 'cancel',
  },
  in_review: {
    holder: '',
    agent: 'approve cancel send_back',
    person: 'approve cancel send_back take_back',
    baton: 'approve cancel send_back',
  },
  complete: { holder: '', agent: IMPORTS, person: `${IMPORTS} retry take_back`, baton: '' },
  failed: { holder: '', agent: 'cancel', person: 'cancel retry take_back', baton: 'cancel' },
  cancelled: { holder: '', agent: IMPORTS, person: `${IMPORTS} retry`, baton: '' },
};

test.each(TASK_STATUSES)('who may do what to a task that is %s', (status) => {
  const allowedTo = (mover) =>
    NAMES.filter((name) => whyNot(name, status, mover) === undefined)
      .sort()
      .join(' ');
  expect(Object.fromEntries(MOVERS.map((mover) => [mover, allowedTo(mover)]))).toEqual(
    ALLOWED[status],
  );
});

test('where each transition leads', () => {
  const into = (status) =>
    NAMES.filter((name) => TRANSITIONS[name].to === status)
      .sort()
      .join(' ');
  expect(Object.fromEntries(TASK_STATUSES.map((status) => [status, into(status)]))).toEqual({
    queued: 'fail_run hand_back import_queued retry send_back take_back unblock',
    in_progress: 'claim end_checks refuse restore',
    verifying: 'start_checks',
    blocked: 'block import_blocked',
    escalated: 'escalate fail_last_run',
    complete: 'approve complete import_complete',
    failed: 'abandon',
    in_review: 'hold_for_review',
    cancelled: 'cancel import_cancelled',
  });
});

test('a refusal tells the wrong mover from the wrong status', () => {
  expect(whyNot('retry', 'failed', 'agent')).toBe('mover');
  expect(whyNot('retry', 'queued', 'person')).toBe('status');
});

test.each(TASK_STATUSES)('a task that is %s can get to every other status', (start) => {
  const reached = new Set([start]);
  for (const status of reached) {
    for (const { from, to } of Object.values(TRANSITIONS))
      if (from.includes(status)) reached.add(to);
  }
  expect([...reached].sort()).toEqual([...TASK_STATUSES].sort());
});

test('which statuses are held, and which are finished', () => {
  const having = (holds) => TASK_STATUSES.filter((status) => holds({ status }));
  expect(having(isHeld)).toEqual(['in_progress', 'verifying']);
  expect(having(isFinished)).toEqual(['complete', 'failed', 'cancelled']);
});
