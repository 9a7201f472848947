import { defineConfig } from 'vitest/config';

/** Suites that need more than git and PostgreSQL, or more time. Each has its own npm script. */
const SEPARATE_SUITES = ['corpus', 'clients', 'web', 'load'];

const shared = {
  testTimeout: 300_000,
  hookTimeout: 120_000,
  expect: { poll: { timeout: 60_000 } },
  // Tests share no state, and loading the source once a process halves the suite's time.
  isolate: false,
  setupFiles: ['test/support/environment.ts'],
};

export default defineConfig({
  test: {
    globalSetup: ['test/support/global-setup.ts'],
    maxWorkers: 3,
    projects: [
      {
        test: {
          ...shared,
          name: 'main',
          include: ['test/**/*.test.ts'],
          exclude: SEPARATE_SUITES.map((name) => `test/${name}/**`),
        },
      },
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
});
