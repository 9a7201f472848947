import type { CommandSpec } from '../command.ts';

export const journalCommands: CommandSpec[] = [];
