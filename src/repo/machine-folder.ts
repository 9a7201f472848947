import { lstatSync, mkdirSync, mkdtempSync, rmdirSync } from 'node:fs';
import { join } from 'node:path';

export function machineRoot(): string {
  // Not `tmpdir()`: coding clients start an MCP server without TMPDIR, so processes would disagree.
  return process.env.BATON_MACHINE_DIR || `/tmp/baton-${process.getuid?.()}`;
}

/**
 * A folder that all of this user's clones on the machine share. Undefined where there can be none, as
 * in a sandbox. Other users get no part in it, since whoever can write there can hold up every check.
 */
export function machineFolder(...names: string[]): string | undefined {
  const user = process.getuid?.();
  const root = machineRoot();
  try {
    mkdirSync(root, { recursive: true, mode: 0o700 });
    const stats = lstatSync(root);
    if (!stats.isDirectory() || stats.uid !== user || (stats.mode & 0o022) !== 0) return undefined;
    const folder = join(root, ...names);
    mkdirSync(folder, { recursive: true });
    // A sandbox may deny writing where the permissions allow it.
    rmdirSync(mkdtempSync(join(root, 'trial-')));
    return folder;
  } catch {
    return undefined;
  }
}
