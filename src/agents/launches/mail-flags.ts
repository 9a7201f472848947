import { existsSync, mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { sha256 } from '../../kernel/ids.ts';

// The hook that runs after each of an agent's tools cannot afford to open the database. An empty
// file tells it when that is worth while.

function flagOf(stateDir: string, conversation: string): string {
  return join(stateDir, 'hooks', 'mail', sha256(conversation).slice(0, 32));
}

export function hasMail(stateDir: string, conversation: string): boolean {
  return existsSync(flagOf(stateDir, conversation));
}

export function raiseMailFlag(stateDir: string, conversation: string): void {
  const flag = flagOf(stateDir, conversation);
  mkdirSync(dirname(flag), { recursive: true });
  writeFileSync(flag, '');
}

export function lowerMailFlag(stateDir: string, conversation: string): void {
  rmSync(flagOf(stateDir, conversation), { force: true });
}
