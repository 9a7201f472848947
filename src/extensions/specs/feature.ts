import { defineFeature, lazy } from '../../engine/feature.ts';

export const specs = defineFeature({
  operations: {
    register_spec: async () => (await import('./operations/register.ts')).registerSpec,
    get_spec: async () => (await import('./operations/read.ts')).getSpec,
    validate_against_spec: async () =>
      (await import('./operations/validate.ts')).validateAgainstSpec,
    check_specs: async () => (await import('./operations/validate.ts')).checkSpecs,
    list_specs: async () => (await import('./operations/manage.ts')).listSpecs,
    list_spec_versions: async () => (await import('./operations/manage.ts')).listSpecVersions,
    diff_spec: async () => (await import('./operations/manage.ts')).diffSpec,
    lock_spec: async () => (await import('./operations/manage.ts')).lockSpec,
    unlock_spec: async () => (await import('./operations/manage.ts')).unlockSpec,
    restore_spec: async () => (await import('./operations/manage.ts')).restoreSpec,
    remove_spec: async () => (await import('./operations/manage.ts')).removeSpec,
  },
  reactions: {
    'decision.resolved': lazy(async () => (await import('./revisions.ts')).settleRevision),
    'decision.withdrawn': lazy(async () => (await import('./revisions.ts')).settleRevision),
    'gate.approved': lazy(async () => (await import('./locking.ts')).lockWithArchitecture),
  },
  guardCompletion: lazy(async () => (await import('./drift.ts')).guardLockedSpecs),
  briefSections: lazy(async () => (await import('./brief-sections.ts')).specSections),
});
