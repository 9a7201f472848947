import { invalid } from '../kernel/errors.ts';
import { didYouMean } from '../kernel/text.ts';
import { claude } from './claude.ts';
import type { Client } from './client.ts';
import { codex } from './codex.ts';
import { copilot } from './copilot.ts';
import { cursor } from './cursor.ts';
import { gemini } from './gemini.ts';
import { opencode } from './opencode.ts';

export const CLIENTS: readonly Client[] = [claude, codex, gemini, opencode, cursor, copilot];

export function requireClient(name: string, among: readonly Client[] = CLIENTS): Client {
  const client = among.find((candidate) => candidate.name === name.trim().toLowerCase());
  if (client) return client;
  const names = among.map((candidate) => candidate.name);
  const advice = didYouMean(name, names) || ` There are: ${names.join(', ')}.`;
  throw invalid('UNKNOWN_CLIENT', `There is no client "${name}".${advice}`);
}
