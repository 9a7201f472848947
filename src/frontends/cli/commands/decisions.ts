import type { CommandSpec } from '../command.ts';
import { gate } from './gate.ts';
import { answer, approve, inbox, reject } from './inbox.ts';
import { notify } from './notify.ts';
import { spec } from './spec.ts';

export const decisionCommands: CommandSpec[] = [inbox, answer, approve, reject, gate, notify, spec];
