import { execFile } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { newMemoryFolder } from './memory-folder.ts';
import { type Cluster, startCluster } from './postgres.ts';

/** Builds the command that the tests run, and finds them a PostgreSQL server. */
export default async function setUp(project) {
  const suites = project.vitest.projects.map(({ name }) => name);
  if (suites.every((name) => name === 'rules')) return undefined;

  // The other suites keep a real disk under them.
  const mayUseMemory = suites.includes('main') || suites.includes('scenarios');
  const inMemory = mayUseMemory && !process.env.TMPDIR ? newMemoryFolder() : undefined;
  if (inMemory) process.env.TMPDIR = inMemory;
  // For a browser, which outlives the test that starts it.
  const home = mkdtempSync(join(tmpdir(), 'baton-test-'));
  project.provide('scratchHome', home);

  let cluster: Cluster | undefined;
  const cleanUp = () => {
    cluster?.destroy();
    rmSync(inMemory ?? home, { recursive: true, force: true, maxRetries: 3 });
  };
  const given = process.env.BATON_TEST_POSTGRES;
  try {
    const building = promisify(execFile)('node_modules/.bin/tsdown');
    if (!given) cluster = await startCluster();
    await building;
    if (!given && !cluster && process.env.CI)
      throw new Error('PostgreSQL is not installed, and CI may not skip it.');
  } catch (error) {
    cleanUp();
    throw error;
  }
  const url = given ?? cluster?.url;
  project.provide('postgresUrl', url);

  return () => {
    cleanUp();
    if (url) return;
    console.warn(
      '\nThe PostgreSQL tests were SKIPPED. Install PostgreSQL, or set BATON_TEST_POSTGRES to a URL.',
    );
  };
}
