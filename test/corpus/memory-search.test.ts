import { cpSync, existsSync } from 'node:fs';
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

/** Model-labelled, from every fourth memory. Written before any tuning, and not looked at during it. */
const HELD_OUT = {
  'what did the review of the three-tier handoff design conclude': 'adr-014-review-findings',
  'how do we get CodeRabbit to post fewer trivial comments':
    'coderabbit-config-optimization-strategy',
  'are Copilot comments about mismatched documentation usually right': 'copilot-pr-review-patterns',
  'what are the rate limits for each kind of GitHub token': 'github-rest-api-reference',
  'both branches added rows to HANDOFF.md and now it conflicts':
    'pattern-handoff-merge-session-histories',
  'my PowerShell match ignores upper and lower case': 'phase3-consistency-skills',
  'tests pass on my machine but fail in CI because of short Windows paths':
    'retrospective-2025-12-17-ci-test-failures',
  'when is it fine to repeat content instead of following DRY':
    'skill-architecture-003-dry-exception-deployment',
  'what rules apply when I am left to work unattended': 'skill-autonomous-execution-guardrails',
  'what should instructions say in case the tool is not available':
    'skill-documentation-003-fallback-preservation',
  'what is the first thing to call when a session starts': 'skill-init-001-session-initialization',
  'one recommendation has different priorities for two agents':
    'skill-planning-002-priority-consistency',
  'may I use my own format for the session checklist': 'skill-protocol-005-template-enforcement',
  'how to structure an analysis of capability gaps': 'skills-analysis',
  'does a feature need docs before it counts as done': 'skills-definition-of-done',
  'I found unrelated problems halfway through, should I fix them or defer': 'skills-execution',
  'look for existing tests before starting on a feature': 'skills-implementation',
  'variables are null in Pester unless set in BeforeAll': 'skills-pester-testing',
  'who should I consult before adding a hook that affects developers':
    'skills-process-workflow-gaps',
  'the checker flags examples in the docs as violations': 'skills-validation',
};

const MEMORIES = `${SHARED}/data/handoffs/memories`;

async function countFound(hub, name: string, questions: Record<string, string>) {
  const missed = [];
  for (const [query, slug] of Object.entries(questions)) {
    const { results } = await hub.call('memory_context', { action: 'search', query, limit: 3 });
    if (!results.some(({ id }) => id === slug)) missed.push(query);
  }
  const found = Object.keys(questions).length - missed.length;
  console.info(`${name}: ${found} found. Missed: ${missed.join('; ') || 'none'}`);
  return found;
}

onEachDatabase("searching a real project's memories", (database) => {
  test.skipIf(!existsSync(MEMORIES)).each([
    ['alone', {}],
    ['among its session logs', { sessions: '.agents/sessions' }],
  ])('%s, the right one is in the top three for at least 18 of 20 questions', async (_, more) => {
    const project = newProject({ database });
    for (const [from, to] of Object.entries({ memories: '.serena/memories', ...more })) {
      cpSync(`${SHARED}/data/handoffs/${from}`, project.path(to), { recursive: true });
    }
    const hub = await project.hub();

    expect(await countFound(hub, 'Queries', QUERIES)).toBeGreaterThanOrEqual(18);
    // The ranking does less well on questions that it was not tuned on. This only holds its level.
    expect(await countFound(hub, 'Held out', HELD_OUT)).toBeGreaterThanOrEqual(16);
    expect((await hub.call('list_memories', { limit: 1 })).total).toBe(121);
  });
});
