import type { CommandSpec } from '../command.ts';
import { backupCommand, restoreCommand } from './backup.ts';
import { exportCommand } from './export.ts';
import { importCommand } from './import.ts';

export const transferCommands: CommandSpec[] = [
  importCommand,
  exportCommand,
  backupCommand,
  restoreCommand,
];
