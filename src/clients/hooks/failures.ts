import { join } from 'node:path';
import { DropBox } from '../../kernel/drop-box.ts';
import { textAt } from '../fields.ts';
import type { Place } from './place.ts';

// A hook never tells the agent of a failure, so it leaves the latest one for `baton doctor`.

function failures({ stateDir }: Place): DropBox {
  return new DropBox(join(stateDir, 'hooks', 'failures'));
}

export function clearHookFailure(place: Place): void {
  const box = failures(place);
  for (const note of box.list()) box.remove(note);
}

export function recordHookFailure(place: Place, message: string): void {
  try {
    clearHookFailure(place);
    failures(place).drop({ message });
  } catch {
    // If the git folder cannot be written, the doctor finds that by itself.
  }
}

export function lastHookFailure(place: Place): { at: number; message: string } | undefined {
  const box = failures(place);
  const note = box.list().at(-1);
  const message = note && textAt(box.read(note), 'message');
  return note && message ? { at: note.at, message } : undefined;
}
