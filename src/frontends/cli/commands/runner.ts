import type { CommandSpec } from '../command.ts';

export const runnerCommands: CommandSpec[] = [];
