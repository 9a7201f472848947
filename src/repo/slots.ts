import { existsSync, mkdirSync, readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { readTextIfPresent, writeFileAtomically } from '../kernel/files.ts';
import { sha256 } from '../kernel/ids.ts';
import { machineFolder } from './machine-folder.ts';
import type { Repository } from './repository.ts';

const PORTS_PER_SLOT = 10;
/** The range ends below 32768, where Linux starts handing out ports by itself. */
const FIRST_PORT = 20_000;
const PORT_BLOCKS = 1276;

/** What lets the commands in one worktree keep out of the way of those in others. */
export function slotVariables(repository: Repository, worktree: string) {
  const slot = takeNumber(join(repository.stateDir, 'slots'), worktree, (tries) => tries + 1);
  // Each clone starts at a block of its own, so that those of different users seldom meet either.
  const start = Number.parseInt(sha256(repository.commonDir).slice(0, 8), 16) + slot;
  const blockAt = (tries: number) => (start + tries) % PORT_BLOCKS;
  const block = takeSharedBlock(worktree, blockAt) ?? blockAt(0);
  return { BATON_SLOT: String(slot), BATON_PORT: String(FIRST_PORT + block * PORTS_PER_SLOT) };
}

/** Undefined if the clones of this machine have no folder in which to agree, or it is full. */
function takeSharedBlock(worktree: string, candidate: (tries: number) => number) {
  const folder = machineFolder('ports');
  try {
    return folder === undefined ? undefined : takeNumber(folder, worktree, candidate);
  } catch {
    return undefined;
  }
}

/**
 * A number is held by a file named `NUMBER-HASH` that has its worktree's path, so it falls free when the
 * worktree is deleted. A worktree writes its file first and looks for a rival's afterwards, which
 * needs no lock. It is not a link, which would send tools that walk the checkout round in circles.
 * If every candidate is held, the first is shared.
 */
function takeNumber(
  folder: string,
  worktree: string,
  candidate: (tries: number) => number,
): number {
  mkdirSync(folder, { recursive: true });
  const key = sha256(worktree).slice(0, 16);
  const held = readdirSync(folder).find((name) => name.endsWith(`-${key}`));
  if (held) return Number.parseInt(held, 10);
  for (let tries = 0; tries < PORT_BLOCKS; tries += 1) {
    const number = candidate(tries);
    const name = `${number}-${key}`;
    const isTaken = () => holdersOf(folder, number).some((other) => other !== name);
    if (isTaken()) continue;
    writeFileAtomically(join(folder, name), worktree);
    if (!isTaken()) return number;
    rmSync(join(folder, name), { force: true });
  }
  return candidate(0);
}

/** Removes the files of worktrees that are gone, and returns the rest. */
function holdersOf(folder: string, number: number): string[] {
  const names = readdirSync(folder).filter((name) => name.startsWith(`${number}-`));
  const live = names.filter((name) =>
    existsSync(readTextIfPresent(join(folder, name))?.text ?? ''),
  );
  for (const name of names) {
    if (!live.includes(name)) rmSync(join(folder, name), { force: true });
  }
  return live;
}
