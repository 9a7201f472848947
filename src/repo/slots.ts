import { existsSync, mkdirSync, readdirSync, rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { codeOf } from '../kernel/errors.ts';
import { sha256 } from '../kernel/ids.ts';
import type { Repository } from './repository.ts';

const PORTS_PER_SLOT = 10;
/** The range ends below 32768, where Linux starts handing out ports by itself. */
const FIRST_PORT = 20_000;
const PORT_BLOCKS = 1276;

/** What lets the commands in one worktree keep out of the way of those in the clone's others. */
export function slotVariables(repository: Repository, worktree: string) {
  const slot = slotOf(join(repository.stateDir, 'slots'), worktree);
  // Each clone starts at a block of its own, so that two projects on a machine seldom meet.
  const firstBlock = Number.parseInt(sha256(repository.commonDir).slice(0, 8), 16);
  const port = FIRST_PORT + ((firstBlock + slot) % PORT_BLOCKS) * PORTS_PER_SLOT;
  return { BATON_SLOT: String(slot), BATON_PORT: String(port) };
}

/**
 * A slot is held by a link to its worktree, named `SLOT-HASH`, so it falls free when the worktree is
 * deleted. A worktree makes its link first and looks for a rival's afterwards, which needs no lock.
 */
function slotOf(folder: string, worktree: string): number {
  mkdirSync(folder, { recursive: true });
  const key = sha256(worktree).slice(0, 16);
  const held = readdirSync(folder).find((name) => name.endsWith(`-${key}`));
  if (held) return Number.parseInt(held, 10);
  for (let slot = 1; ; slot += 1) {
    const name = `${slot}-${key}`;
    const isTaken = () => liveLinks(folder, slot).some((other) => other !== name);
    if (isTaken()) continue;
    link(worktree, join(folder, name));
    if (!isTaken()) return slot;
    rmSync(join(folder, name), { force: true });
  }
}

/** Removes the links of worktrees that are gone, and returns the rest. */
function liveLinks(folder: string, slot: number): string[] {
  const links = readdirSync(folder).filter((name) => name.startsWith(`${slot}-`));
  const live = links.filter((name) => existsSync(join(folder, name)));
  for (const name of links) {
    if (!live.includes(name)) rmSync(join(folder, name), { force: true });
  }
  return live;
}

function link(worktree: string, path: string): void {
  try {
    symlinkSync(worktree, path);
  } catch (error) {
    // Another process has just asked for the same worktree.
    if (codeOf(error) !== 'EEXIST') throw error;
  }
}
