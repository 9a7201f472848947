import { resolve } from 'node:path';
import { InvalidArgumentError } from 'commander';

export function wholeNumber(text: string): number {
  if (!/^\d+$/.test(text)) throw new InvalidArgumentError('It must be a whole number.');
  return Number(text);
}

/** npm runs a script in the package's folder, wherever it was typed. */
export const typedPath = (path: string) => resolve(process.env.INIT_CWD ?? '.', path);
