import { execFileSync } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { startCluster } from './postgres.ts';

/** Builds the command that the tests run, and finds them a PostgreSQL server. */
export default async function setUp(project) {
  execFileSync('node_modules/.bin/tsdown', { stdio: 'pipe' });

  const given = process.env.BATON_TEST_POSTGRES;
  const cluster = given ? undefined : await startCluster();
  const url = given ?? cluster?.url;
  if (!url && process.env.CI)
    throw new Error('PostgreSQL is not installed, and CI may not skip it.');
  project.provide('postgresUrl', url);
  // For a browser, which outlives the test that starts it.
  const home = mkdtempSync(join(tmpdir(), 'baton-test-'));
  project.provide('scratchHome', home);

  return () => {
    rmSync(home, { recursive: true, force: true, maxRetries: 3 });
    cluster?.destroy();
    if (url) return;
    console.warn(
      '\nThe PostgreSQL tests were SKIPPED. Install PostgreSQL, or set BATON_TEST_POSTGRES to a URL.',
    );
  };
}
