import { blocks, bullets, fenced, inlineCode } from '../kernel/markdown.ts';
import { listSome } from '../kernel/text.ts';
import { FAILED } from './prompt.ts';

/** It lies in the worktree, which is the one place that a sandboxed client may write to. */
export const PLAN_FILE = 'baton-plan.yaml';

const LISTED_PROBLEMS = 30;

/** Its prose is in block scalars, where a colon or a backtick cannot be taken for YAML. */
export const EXAMPLE_PLAN = `title: Coupons
decisions: |
  - A coupon is \`{ code, percent }\`.
  - Money: whole cents. A discount is rounded down.
tasks:
  - id: discount
    title: Work out a coupon's discount
    kind: feature
    scope: [src/coupons.js, test/coupons*.test.js]
    description: |
      Export discount(cents, coupon) from src/coupons.js. Done when a percent over 100 throws.
    accept:
      - path: test/coupons.accept.test.js
        content: |
          import assert from 'node:assert';
          import test from 'node:test';
          import { discount } from '../src/coupons.js';
          test('rounds down', () => assert.equal(discount(999, { percent: 10 }), 99));
  - id: cart
    title: Apply a coupon to the cart
    kind: feature
    after: [discount]
    scope: [src/cart.js, test/cart.test.js]
    description: |
      Give total() in src/cart.js an optional coupon. Done when the total never goes below 0.
`;

export interface PlanningBrief {
  goal: string;
  checks: { name: string; run: string }[];
  /** What a person sent earlier drafts back with, oldest first. */
  comments: string[];
  /** What was wrong with the last plan. */
  problems: string[];
  /** The plan file holds an earlier plan. */
  hasFile: boolean;
}

export function composePlannerPrompt(brief: PlanningBrief): string {
  const { goal, checks, hasFile } = brief;
  const commands = checks.map(({ run }) => inlineCode(run));
  const passing = checks.length > 0 ? ` that leaves ${listSome(commands)} passing` : '';
  return `${blocks(
    '# Plan this goal',
    goal,
    feedback(brief),
    '## How to plan',
    `Read the code that the goal touches, and its tests. Then ${hasFile ? 'edit the plan in' : 'write a plan to'} ` +
      `${inlineCode(PLAN_FILE)} in the current folder, and stop. Build nothing: any other edit is thrown away.`,
    bullets([
      'Each task goes to a fresh agent, which sees the goal, the `decisions` and its own task. ' +
        'Name the files to start from, and say when it is done.',
      `A task is one small change, with its tests,${passing || ' that could be reviewed alone'}. ` +
        'Use as few as the goal needs; one is fine.',
      '`decisions`: the names, formats and choices that tasks share, and what you assumed where ' +
        'the goal is unclear. Keep them under 400 words.',
      '`after`: only the tasks whose code it needs. `scope`: globs of every file that it may ' +
        'change. Tasks whose scopes overlap cannot run side by side.',
      '`kind`: feature, fix, refactor, docs, test or chore. A feature or a fix needs a test that ' +
        'fails without it.',
      '`accept` (optional): new test files that must pass with that task alone. Write them as ' +
        "this project's tests are written, where its checks will find them, and use only names " +
        'that the task spells out.',
      // The marker never starts a line here, so that an agent which echoes its prompt says nothing.
      'Nobody reads your questions. If the goal cannot be planned, end with a line that starts ' +
        `with \`${FAILED}:\` and says why.`,
    ]),
    'The format, with an example from another project. Put prose after `|`, as it does:',
    fenced(EXAMPLE_PLAN.trimEnd(), 'yaml'),
  )}\n`;
}

function feedback({ comments, problems, hasFile }: PlanningBrief): string {
  const earlier = comments.slice(0, -1);
  const unlisted = problems.length - LISTED_PROBLEMS;
  return blocks(
    comments.length > 0 && '## A person sent the plan back',
    comments.at(-1),
    earlier.length > 0 && `Before that, they said:\n${bullets(earlier)}`,
    comments.length > 0 &&
      hasFile &&
      'The file has the draft, with any edits of theirs. Keep the id of each task that stays.',
    problems.length > 0 && '## Your last plan was refused',
    bullets([...problems.slice(0, LISTED_PROBLEMS), unlisted > 0 && `and ${unlisted} more`]),
  );
}
