import type { CommandSpec } from '../command.ts';

export const transferCommands: CommandSpec[] = [];
