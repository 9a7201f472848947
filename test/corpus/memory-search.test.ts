import { cpSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { expect, test } from 'vitest';
import { newProject, onEachDatabase } from '../support/project.ts';

const SHARED =
  process.env.BATON_TEST_SHARED ?? fileURLToPath(new URL('../../../shared', import.meta.url));

/** Model-labelled, and written before the ranking was. Leave them as they are when tuning it. */
const QUERIES = {
  'how do I make GitHub Actions logic testable locally': 'pattern-thin-workflows',
  'tests interfere with each other through leftover temp files': 'pester-test-isolation-pattern',
  'am I allowed to write a python script in this repo': 'user-preference-no-bash-python',
  'extract a field from JSON on the command line': 'skills-jq-json-parsing',
  'my graphql mutation fails when it spans several lines': 'skills-graphql',
  'why is Copilot CLI only in maintenance mode': 'copilot-cli-deprioritization-decision',
  'the time we dismissed a symlink race condition warning': 'pr-52-symlink-retrospective',
  'find functions that are never called': 'skill-audit-001-dead-code-detection',
  'can I trust an agent that says it is complete': 'skill-validation-006-self-report-verification',
  'how much time does running agents in parallel save':
    'skill-orchestration-001-parallel-execution-time-savings',
  'should tests be written during or after implementation':
    'skill-testing-002-test-first-development',
  'negated globs in the PR labeler do not work': 'skills-github-actions-labeler',
  'old sessions fail compliance because they predate the template':
    'skill-protocol-006-legacy-session-grandfathering',
  'how to name memory files so they get discovered': 'skill-memory-token-efficiency',
  'Copilot opened a duplicate pull request after my reply': 'copilot-follow-up-pr-pattern',
  'when should the session log be created': 'skill-logging-002-session-log-early',
  'optional trailing character in a regular expression': 'skills-regex',
  'what must not appear in files that we ship to end users': 'user-facing-content-restrictions',
  'configure Gemini code review to ignore some paths': 'skills-gemini-code-assist',
  'how much code is duplicated between the installers': 'install-scripts-cva',
};

onEachDatabase("searching a real project's memories", (database) => {
  test.each([
    ['alone', {}],
    ['among its session logs', { sessions: '.agents/sessions' }],
  ])('%s, the right one is in the top three for at least 18 of 20 questions', async (_, more) => {
    const project = newProject({ database });
    for (const [from, to] of Object.entries({ memories: '.serena/memories', ...more })) {
      cpSync(`${SHARED}/data/handoffs/${from}`, project.path(to), { recursive: true });
    }
    const hub = await project.hub();

    const missed = [];
    for (const [query, slug] of Object.entries(QUERIES)) {
      const { results } = await hub.call('memory_context', { action: 'search', query, limit: 3 });
      if (!results.some(({ id }) => id === slug)) missed.push(query);
    }

    console.info(`${20 - missed.length} of 20 found. Missed: ${missed.join('; ') || 'none'}`);
    expect(missed.length).toBeLessThanOrEqual(2);
    expect((await hub.call('list_memories', { limit: 1 })).total).toBe(121);
  });
});
