import type { Tx } from '../../engine/context.ts';
import type { DomainEvent } from '../../engine/events.ts';
import { allSpecs, setLocked } from './records.ts';

/** The gate whose approval locks the specs. */
export const ARCHITECTURE_GATE = 'G3';

export async function lockWithArchitecture(tx: Tx, { data }: DomainEvent<'gate.approved'>) {
  if (data.gate !== ARCHITECTURE_GATE) return;
  for (const spec of await allSpecs(tx)) await setLocked(tx, spec, true);
}
