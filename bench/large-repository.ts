import { pause, SECOND } from '../src/kernel/clock.ts';
import { git } from './scratch.ts';

/** Fifty to a folder, two folders deep. */
export function manyFiles(count: number): Record<string, string> {
  return Object.fromEntries(
    Array.from({ length: count }, (_, index) => [
      `lib/${Math.floor(index / 1000)}/${Math.floor(index / 50)}/${index}.js`,
      `export const number = ${index};\n`,
    ]),
  );
}

/** Git reads the files that are as new as its index, which would flatter a ratio to `git status`. */
export async function settleIndex(root: string): Promise<void> {
  await pause(SECOND);
  git(root, 'status');
}
