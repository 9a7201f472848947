import { spawnSync } from 'node:child_process';
import { chmodSync, mkdtempSync, rmSync, statfsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

const IN_MEMORY = '/dev/shm';
/** PostgreSQL keeps each test's tables until the run ends. */
const ROOM_NEEDED = 3 * 2 ** 30;

/**
 * A new folder in memory, or undefined where there is no fit place for one. On a disk, a short test
 * spends most of its time waiting for SQLite and git to flush files that are about to be deleted.
 */
export function newMemoryFolder(): string | undefined {
  let folder: string;
  try {
    const { bavail, bsize } = statfsSync(IN_MEMORY);
    if (bavail * bsize < ROOM_NEEDED) return undefined;
    folder = mkdtempSync(join(IN_MEMORY, 'baton-'));
  } catch {
    return undefined;
  }
  // Like /tmp, since PostgreSQL runs as another user when the tests run as root.
  chmodSync(folder, 0o1777);
  if (allowsPrograms(folder)) return folder;
  rmSync(folder, { recursive: true });
  return undefined;
}

/** Tests write git hooks and stand-ins for clients, which a `noexec` mount would not run. */
function allowsPrograms(folder: string): boolean {
  const program = join(folder, 'program');
  writeFileSync(program, '#!/bin/sh\n', { mode: 0o755 });
  return spawnSync(program).status === 0;
}
