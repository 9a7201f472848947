import { spawnSync } from 'node:child_process';

/** For `test.skipIf`. CI installs every program, and may not skip a test for the lack of one. */
export function hasProgram(name: string): boolean {
  if (spawnSync('sh', ['-c', 'command -v "$1"', 'sh', name]).status === 0) return true;
  if (process.env.CI) throw new Error(`${name} is not installed, and CI may not skip it.`);
  console.warn(`Skipping the tests that need ${name}, which is not installed.`);
  return false;
}
