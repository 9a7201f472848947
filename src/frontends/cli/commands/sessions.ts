import type { CommandSpec } from '../command.ts';

export const sessionCommands: CommandSpec[] = [];
