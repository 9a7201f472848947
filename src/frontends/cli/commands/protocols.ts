import type { CommandSpec } from '../command.ts';

export const protocolCommands: CommandSpec[] = [];
