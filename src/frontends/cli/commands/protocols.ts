import type { CommandSpec } from '../command.ts';
import { assess } from './assess.ts';
import { cost } from './cost.ts';
import { health, rollback } from './rollback.ts';
import { fastTrack, maintenance } from './upkeep.ts';

export const protocolCommands: CommandSpec[] = [
  assess,
  health,
  rollback,
  fastTrack,
  maintenance,
  cost,
];
