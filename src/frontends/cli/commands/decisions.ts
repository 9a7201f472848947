import type { CommandSpec } from '../command.ts';

export const decisionCommands: CommandSpec[] = [];
