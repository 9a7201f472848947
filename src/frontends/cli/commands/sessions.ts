import type { CommandSpec } from '../command.ts';
import { memory, remember, search } from './knowledge.ts';
import { brief, session } from './session.ts';
import { stats } from './stats.ts';

export const sessionCommands: CommandSpec[] = [brief, session, stats, remember, search, memory];
