import { existsSync, mkdirSync, readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { readTextIfPresent, writeFileAtomically } from '../kernel/files.ts';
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
 * A slot is held by a file named `SLOT-HASH` that has its worktree's path, so it falls free when the
 * worktree is deleted. A worktree writes its file first and looks for a rival's afterwards, which
 * needs no lock. It is not a link, which would send tools that walk the checkout round in circles.
 */
function slotOf(folder: string, worktree: string): number {
  mkdirSync(folder, { recursive: true });
  const key = sha256(worktree).slice(0, 16);
  const held = readdirSync(folder).find((name) => name.endsWith(`-${key}`));
  if (held) return Number.parseInt(held, 10);
  for (let slot = 1; ; slot += 1) {
    const name = `${slot}-${key}`;
    const isTaken = () => holdersOf(folder, slot).some((other) => other !== name);
    if (isTaken()) continue;
    writeFileAtomically(join(folder, name), worktree);
    if (!isTaken()) return slot;
    rmSync(join(folder, name), { force: true });
  }
}

/** Removes the files of worktrees that are gone, and returns the rest. */
function holdersOf(folder: string, slot: number): string[] {
  const names = readdirSync(folder).filter((name) => name.startsWith(`${slot}-`));
  const live = names.filter((name) =>
    existsSync(readTextIfPresent(join(folder, name))?.text ?? ''),
  );
  for (const name of names) {
    if (!live.includes(name)) rmSync(join(folder, name), { force: true });
  }
  return live;
}
