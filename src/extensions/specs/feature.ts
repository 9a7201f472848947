import type { Tx } from '../../engine/context.ts';
import type { DomainEvent } from '../../engine/events.ts';
import { defineFeature } from '../../engine/feature.ts';
import { specSections } from './brief-sections.ts';
import { guardLockedSpecs } from './drift.ts';
import {
  diffSpec,
  listSpecs,
  listSpecVersions,
  lockSpec,
  removeSpec,
  restoreSpec,
  unlockSpec,
} from './operations/manage.ts';
import { getSpec } from './operations/read.ts';
import { ARCHITECTURE_GATE, registerSpec } from './operations/register.ts';
import { checkSpecs, validateAgainstSpec } from './operations/validate.ts';
import { allSpecs, setLocked } from './records.ts';
import { settleRevision } from './revisions.ts';

export const specs = defineFeature({
  operations: [
    registerSpec,
    getSpec,
    validateAgainstSpec,
    checkSpecs,
    listSpecs,
    listSpecVersions,
    diffSpec,
    lockSpec,
    unlockSpec,
    restoreSpec,
    removeSpec,
  ],
  reactions: {
    'decision.resolved': settleRevision,
    'decision.withdrawn': settleRevision,
    'gate.approved': lockWithArchitecture,
  },
  guardCompletion: guardLockedSpecs,
  briefSections: specSections,
});

async function lockWithArchitecture(tx: Tx, { data }: DomainEvent<'gate.approved'>) {
  if (data.gate !== ARCHITECTURE_GATE) return;
  for (const spec of await allSpecs(tx)) await setLocked(tx, spec, true);
}
