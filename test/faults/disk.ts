import { spawnSync } from 'node:child_process';
import { appendFileSync, mkdtempSync, realpathSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

/** The start of a command that gets mounts of its own, or undefined where that is not allowed. */
export function ownMounts() {
  const asUser = process.getuid() === 0 ? [] : ['--map-current-user', '--keep-caps'];
  const prefix = ['unshare', '--mount', ...asUser];
  const trial = spawnSync(prefix[0], [
    ...prefix.slice(1),
    'mount',
    '-t',
    'tmpfs',
    'none',
    tmpdir(),
  ]);
  return trial.status === 0 ? prefix : undefined;
}

/** A scratch folder. In a process with mounts of its own it is a small disk, which can be filled. */
export function scratchDisk(hasOwnMounts: boolean) {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), 'baton-faults-')));
  const mount = ['-t', 'tmpfs', '-o', 'size=512m', 'baton', folder];
  const isSmall = hasOwnMounts && spawnSync('mount', mount).status === 0;
  const ballast = join(folder, 'ballast');
  return {
    folder,
    isSmall,
    fill() {
      try {
        for (;;) appendFileSync(ballast, Buffer.alloc(1 << 22));
      } catch (error) {
        if (error.code !== 'ENOSPC') throw error;
      }
    },
    free: () => rmSync(ballast, { force: true }),
    remove() {
      if (isSmall) spawnSync('umount', ['--lazy', folder]);
      rmSync(folder, { recursive: true, force: true, maxRetries: 5 });
    },
  };
}
