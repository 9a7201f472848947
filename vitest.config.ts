import { defineConfig } from 'vitest/config';

/** Suites that need more than git and PostgreSQL, or more time. Each has its own npm script. */
const SEPARATE_SUITES = ['corpus', 'clients', 'web', 'load'];

/** In the other folders, a file's name gives its tier. docs/contributing.md says which to choose. */
const RULES = 'test/**/*.rules.test.ts';
const SCENARIOS = 'test/**/*.scenario.test.ts';

const shared = {
  testTimeout: 300_000,
  hookTimeout: 120_000,
  expect: { poll: { timeout: 60_000 } },
  // Tests share no state, and loading the source once a process halves the suite's time.
  isolate: false,
  setupFiles: ['test/support/environment.ts'],
};

function tier(name: string, include: string, ...others: string[]) {
  const exclude = [...others, ...SEPARATE_SUITES.map((suite) => `test/${suite}/**`)];
  return { test: { ...shared, name, include: [include], exclude } };
}

export default defineConfig(({ mode }) => ({
  test: {
    globalSetup: ['test/support/global-setup.ts'],
    maxWorkers: 3,
    // Read by `onEachDatabase`.
    provide: { isQuick: mode === 'quick' },
    projects: [
      tier('rules', RULES),
      tier('main', 'test/**/*.test.ts', RULES, SCENARIOS),
      tier('scenarios', SCENARIOS),
      ...SEPARATE_SUITES.map((name) => ({
        test: { ...shared, name, include: [`test/${name}/**/*.test.ts`] },
      })),
      {
        test: {
          ...shared,
          name: 'web-postgres',
          include: ['test/web/**/*.test.ts'],
          // How a page looks does not depend on the database, and checking that takes the longest.
          exclude: ['test/web/every-page.test.ts'],
          setupFiles: [...shared.setupFiles, 'test/web/needs-postgres.ts'],
          provide: { isOnPostgres: true },
        },
      },
    ],
  },
}));
