import type { CommandSpec } from '../command.ts';
import { importCommand } from './import.ts';

export const transferCommands: CommandSpec[] = [importCommand];
