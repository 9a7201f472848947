import type { ReactNode } from 'react';
import type { Side } from './blocks.ts';

export interface Place {
  path: string;
  side: Side;
  /** Null for the whole file. */
  line: number | null;
}

/** Shown under its line, or at the top of its file if the diff does not have that line. */
export interface Note extends Place {
  id: string;
  content: ReactNode;
}

export interface Commenting {
  /** Whether removed lines can be commented on. */
  takesOldSide: boolean;
  start(place: Place): void;
}

export function describePlace({ path, line }: Pick<Place, 'path' | 'line'>): string {
  return line === null ? path : `${path}:${line}`;
}

/** Unfolds a note or a file, scrolls to it and gives it the focus. */
export function reveal(id: string, block: ScrollLogicalPosition = 'center'): void {
  const element = document.getElementById(id);
  element?.closest('details')?.setAttribute('open', '');
  element?.scrollIntoView({ block });
  element?.focus({ preventScroll: true });
}
