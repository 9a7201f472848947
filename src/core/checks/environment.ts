import { spawnSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

/**
 * Variables that make test runners run once instead of watching, and name the tests that they ran.
 * None changes a verdict, and what the user has set comes last so that it wins.
 */
export function runnerVariables(worktree: string, command: string): NodeJS.ProcessEnv {
  const { CI = 'true', TESTOPTS = '-v', PYTEST_ADDOPTS = '' } = process.env;
  const usesGo = /\bgo test\b/.test(command) || existsSync(join(worktree, 'go.mod'));
  return {
    CI,
    TESTOPTS,
    // Unlike -v, this is not undone by -q. Unlike --junitxml, it needs no file that a sandbox may deny.
    PYTEST_ADDOPTS: `-rpsxXEf ${PYTEST_ADDOPTS}`.trim(),
    // Only `go test` knows this spelling of -v, so `go build` and `go vet` print what they always do.
    ...(usesGo && { GOFLAGS: `-test.v ${goFlags()}`.trim() }),
  };
}

/** The variable replaces the flags that `go env -w` has stored, so it has to repeat them. */
function goFlags(): string {
  if (process.env.GOFLAGS) return process.env.GOFLAGS;
  return spawnSync('go', ['env', 'GOFLAGS'], { cwd: tmpdir(), encoding: 'utf8' }).stdout ?? '';
}
