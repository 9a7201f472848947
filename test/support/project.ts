import { dirname } from 'node:path';
import { describe, expect, inject, onTestFinished } from 'vitest';
import { stringify } from 'yaml';
import { openHub } from '../../src/index.ts';
import { DATABASE_FILE, placeEmptyDatabase } from './empty-database.ts';
import { connectMcp, runCli, startCli } from './processes.ts';
import { newRepository } from './repository.ts';

/** The URL of the tests' PostgreSQL server, or undefined where there is none. */
export const POSTGRES = inject('postgresUrl');

/** The folders whose tests run on PostgreSQL even in `npm test`. CI runs the others' on it as well. */
const ALWAYS_ON_BOTH = /\/test\/(queue|store)\/[^/]+$/;

/** Declares one suite for each database. Pass its `database` on to `newProject`. */
export function onEachDatabase(title: string, suite: (database: string | undefined) => void) {
  describe(`${title} (SQLite)`, () => suite(undefined));
  if (inject('isQuick') && !ALWAYS_ON_BOTH.test(expect.getState().testPath)) return;
  describe.skipIf(!POSTGRES)(`${title} (PostgreSQL)`, () => suite(POSTGRES));
}

/** A clock that moves only when told to. Pass `clock.now` to `hub`. */
export function manualClock(start = Date.UTC(2030, 0, 1)) {
  let time = start;
  return {
    now: () => time,
    advance(milliseconds: number) {
      time += milliseconds;
    },
  };
}

/**
 * A real repository with `settings` committed as its baton.yaml, and Baton's three front doors.
 * `hub` finds an empty database ready, unless `isUnused` leaves Baton to make one when it needs it.
 */
export function newProject({ database, settings, files = {}, name, isUnused = false } = {}) {
  const repository = newRepository(
    settings ? { 'baton.yaml': stringify(settings), ...files } : files,
    name,
  );
  const inProject = ({ cwd = repository.root, env = {}, ...options } = {}) => ({
    cwd,
    env: { ...(database && { BATON_DB: database }), ...env },
    ...options,
  });
  return {
    ...repository,
    database,
    async hub(options = {}) {
      const isElsewhere = database || options.database || options.root;
      if (!isUnused && !isElsewhere && !repository.exists(dirname(DATABASE_FILE)))
        await placeEmptyDatabase(repository.path(DATABASE_FILE));
      const hub = await openHub({ root: repository.root, database, ...options });
      onTestFinished(() => hub.close());
      return hub;
    },
    cli: (args: string[], options = {}) => runCli(args, inProject(options)),
    startCli: (args: string[], options = {}) => startCli(args, inProject(options)),
    mcp: (options = {}) => connectMcp(inProject(options)),
  };
}

/** What `complete_task` needs where no checks are configured. */
export const PASSED = { all_passed: true, checks: [{ name: 'test', passed: true }] };

/** The error that a call was refused with. Fails if the call succeeds. */
export async function refusal(call: Promise<unknown>) {
  const outcome = await call.then(
    (result) => ({ result }),
    (error) => ({ error }),
  );
  if ('error' in outcome) return outcome.error;
  throw new Error(`Expected a refusal, but got ${JSON.stringify(outcome.result)}`);
}
