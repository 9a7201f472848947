import { existsSync, realpathSync } from 'node:fs';
import { dirname, join, relative, resolve } from 'node:path';
import { type ToolNote, toolNotes } from '../../agents/activity/api.ts';
import { SECOND } from '../../kernel/clock.ts';
import { unique } from '../../kernel/collections.ts';
import type { Note } from '../../kernel/drop-box.ts';
import { randomId, sha256 } from '../../kernel/ids.ts';
import type { HookEvent, ToolUse } from './event.ts';
import { findPlace, type Place } from './place.ts';

/**
 * How long notes may wait for a server to count them. Until they are counted, the agent looks
 * inactive to other machines.
 */
const LONGEST_WAIT = 30 * SECOND;

const MOST_PATHS = 1000;

/** Leaves a note of the use. It has paths and digests, and no command or content. */
export function noteToolUse(place: Place, use: ToolUse & HookEvent): { isBacklogged: boolean } {
  const { client, conversation, tool, target } = use;
  const inRepository = (paths: string[]) =>
    unique(paths)
      .slice(0, MOST_PATHS)
      .flatMap((path) => fromTop(place, resolve(use.folder ?? place.root, path)));
  const note: ToolNote = {
    client,
    conversation,
    worktree: place.root,
    // Some models number their calls afresh in each turn, so the id alone would not do.
    id: use.id ? sha256([conversation, use.id, tool, target].join('\n')) : randomId('use'),
    tool,
    action: sha256(target).slice(0, 16),
    failed: use.failed ?? false,
    read: inRepository(use.read),
    modified: inRepository(use.modified),
    seesReads: client !== 'codex',
  };
  const box = toolNotes(place.stateDir);
  const waiting = box.list();
  box.drop(note);
  return { isBacklogged: isCollectionDue(waiting) };
}

/**
 * True once for each `LONGEST_WAIT` that the oldest note has waited, so that an outage does not
 * start a process for every event.
 */
function isCollectionDue(waiting: Note[]): boolean {
  const [first, last] = [waiting[0], waiting.at(-1)];
  if (!first || !last) return false;
  const termAt = (time: number) => Math.floor((time - first.at) / LONGEST_WAIT);
  return termAt(Date.now()) > termAt(last.at);
}

/** A file's path in whichever worktree of the repository has it. Other files are not counted. */
function fromTop(place: Place, path: string): string[] {
  let folder = dirname(path);
  while (!existsSync(folder)) folder = dirname(folder);
  const owner = findPlace(folder);
  if (owner?.stateDir !== place.stateDir) return [];
  const found = relative(owner.root, join(realpathSync(folder), relative(folder, path)));
  return found === '' || found.startsWith('.git/') ? [] : [found];
}
