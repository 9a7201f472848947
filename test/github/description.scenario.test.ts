import fc from 'fast-check';
import { fromMarkdown } from 'mdast-util-from-markdown';
import { toString as plainText } from 'mdast-util-to-string';
import { expect, test } from 'vitest';
import { addUp } from '../../src/delivery/costs/api.ts';
import { LONGEST_BODY, withOwnPart } from '../../src/extensions/github/pulls/body.ts';
import { describe, titleOf } from '../../src/extensions/github/pulls/description.ts';
import { parseRemoteAddress } from '../../src/extensions/github/rest/site.ts';
import { parseSettings } from '../../src/kernel/settings/index.ts';

const KEY = `ghp_${'a1B2'.repeat(9)}`;

/** Facts in which every text that an agent can write is `text`. */
function factsWith(text: string, { count = 1, isFlagged = (_index: number) => true } = {}) {
  const tasks = Array.from({ length: count }, (_, index) => ({
    task: {
      id: `T-${index}`,
      title: text,
      description: `Do ${text}`,
      notes: text,
      evidence: 'verified',
      submission_id: 's',
      waivers: '[]',
    },
    commit: 'c'.repeat(40),
    proof: {
      old_tests: 'pass',
      new_tests: 'fail_first',
      flags: isFlagged(index)
        ? [{ code: 'skip', message: text, path: `src/${text}`, line: 3 }]
        : [],
      explanation: text,
    },
    verdicts: [
      {
        verdict: 'approve',
        reviewer: text,
        reviewer_kind: 'agent',
        summary: text,
        submission_id: 's',
      },
    ],
    isFollowUp: false,
  }));
  const outcome = { option: 'A', answer: text, by: text, automatic: false };
  return {
    plans: [{ title: text, goal: text }],
    tasks,
    unfinished: [text],
    uncheckedCommits: [],
    isRebuilt: false,
    decisions: [
      { summary: text, task_id: null, options: [{ option: 'A', description: text }], outcome },
    ],
    spending: addUp([{ claim_id: 'c', input_tokens: 900, output_tokens: 100, cost_usd: 1.5 }], {}),
    closes: [7],
  };
}

const paragraphsOf = (node) =>
  node.type === 'paragraph' ? [plainText(node)] : (node.children ?? []).flatMap(paragraphsOf);

const bodyOf = (facts, existing = '') => withOwnPart(existing, (room) => describe(facts, room));

test("no agent's text mentions a user, closes an issue, leaks a credential or ends Baton's part", () => {
  const pieces = fc.constantFrom(
    ...[
      '@',
      '&#64;',
      '&commat;',
      'octocat',
      'acme/team',
      'fixes ',
      'Closes: ',
      '#',
      '&#35;',
      'GH-',
      '12',
    ],
    ...[
      'https://example.invalid/a/b/issues/',
      ` ${KEY} `,
      '<!-- baton:end -->',
      '</details>',
      '<img src=x>',
    ],
    ...['`', '```', '\\', '*', '_', '|', '\n', '\r\n', ' ', '\u001b[0m', '\0', '[x](y)'],
  );
  const property = fc.property(fc.array(pieces, { minLength: 1, maxLength: 8 }), (parts) => {
    const facts = factsWith(parts.join(''));
    const body = bodyOf(facts);
    // GitHub acts on the rendered text, and on the raw text once it is a commit's message.
    for (const text of [body, ...paragraphsOf(fromMarkdown(body)), titleOf(facts)]) {
      expect(text.replace('Closes #7', '')).not.toMatch(
        /@\w|(?<!&|&amp;)#\d|\bGH-\d|\/issues\/\d|ghp_/,
      );
    }
    expect(bodyOf(facts, body)).toBe(body);
    const html = fromMarkdown(body).children.filter(({ type }) => type === 'html');
    expect(html).toHaveLength(4);
  });
  fc.assert(property, { seed: 20, numRuns: 150 });
});

test('flags come before the tasks, and each part is there', () => {
  const body = bodyOf(factsWith('Words', { count: 2, isFlagged: (index) => index === 1 }));
  expect(body.match(/^## .*/gm)).toEqual([
    '## Goal',
    '## Look at these first',
    '## Tasks',
    '## Decisions',
    '## Cost',
  ]);
  expect(body).toContain('- **T-1**, `src/Words:3`: Words\n  - The agent explains: Words');
  expect(body).toContain(
    '| T-1: Words | passed | still pass | fail without the change | approved by Words (agent) | cccccccccc |\n| T-0',
  );
  expect(body).toContain('$1.50 and 1000 tokens');
});

test("a huge plan fits beside a person's text, with its flags and what it closes", () => {
  const theirs = 'Mine. '.repeat(5000);
  const facts = factsWith('Long words '.repeat(30), {
    count: 600,
    isFlagged: (index) => index === 599,
  });
  const body = bodyOf(facts, theirs);
  expect(body.length).toBeLessThanOrEqual(LONGEST_BODY);
  expect(body.startsWith(theirs)).toBe(true);
  expect(body).toMatch(/\*\*T-599\*\*.*\| T-599.*no room for \d+ more tasks.*Closes #7/s);
  const full = 'x'.repeat(LONGEST_BODY - 5);
  expect(bodyOf(facts, full)).toBe(full);
});

test("a person's words stay although they deleted the end of Baton's part", () => {
  const facts = factsWith('Words');
  const edited = bodyOf(facts).replace('<!-- baton:end -->', 'Deploy this on Monday.');
  const rewritten = bodyOf(facts, edited);
  expect(rewritten.startsWith(edited)).toBe(true);
  expect(bodyOf(facts, rewritten)).toBe(rewritten);
});

test.each([
  'https://git.example.invalid/Acme/shop.js',
  'https://user:secret@git.example.invalid:8443/Acme/shop.js.git/',
  'git@git.example.invalid:Acme/shop.js.git',
  'ssh://git@ssh.git.example.invalid:443/Acme/shop.js.git',
])('the repository is read from %s', (address) => {
  expect(parseRemoteAddress(address)).toEqual({
    host: 'git.example.invalid',
    owner: 'Acme',
    name: 'shop.js',
  });
});

test('a folder is no repository on GitHub, and the token never travels in the clear', async () => {
  expect(
    ['/srv/acme/shop.git', '../acme/shop', 'file:///acme/shop'].map(parseRemoteAddress),
  ).toEqual([undefined, undefined, undefined]);
  for (const address of [
    'http://git.example.invalid',
    'http://localhost.example.invalid',
    'git.example.invalid',
  ]) {
    await expect(parseSettings(`github: { api_url: "${address}" }`, 'baton.yaml')).rejects.toThrow(
      'must be an https address',
    );
  }
});
