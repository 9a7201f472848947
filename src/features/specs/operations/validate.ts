import * as z from 'zod';
import { defineOperation } from '../../../engine/operation.ts';
import { worktree } from '../../queue/fields.ts';
import { conformanceView, coverageView } from '../conformance/findings.ts';
import { warnOfDrift } from '../drift.ts';
import { findPart } from '../lookup.ts';
import { specName, specType } from '../views.ts';

export const validateAgainstSpec = defineOperation({
  name: 'validate_against_spec',
  description: 'Check a file against part of a spec. The result is valid, invalid or unknown.',
  role: 'viewer',
  tool: 'worker',
  localOnly: true,
  input: z.object({
    file_path: z.string().trim().min(1).describe('The code, as a file or a folder; or a data file.'),
    spec_type: specType.optional().describe('Which spec, by its type.'),
    spec_path: z.string().trim().optional().meta({
      description: 'The part of the spec, as for get_spec. Default: whatever the file touches.',
      hint: 'as path in get_spec',
    }),
    name: specName.optional().describe('Which spec, where there are several of a type.'),
    worktree,
  }),
  output: conformanceView,
  async handler(ctx, { file_path, spec_path, spec_type, name }) {
    const found = await findPart(ctx, { name, spec_type, path: spec_path });
    warnOfDrift(ctx, found.spec);
    const { validateFile } = await import('../conformance/index.ts');
    return validateFile(ctx, found, file_path);
  },
});

export const checkSpecs = defineOperation({
  name: 'check_specs',
  description:
    'Report how much of each spec the code covers. Given a file, it needs no registration and no ' +
    'database, which suits CI.',
  role: 'viewer',
  localOnly: true,
  offline: true,
  input: z.object({
    spec: z.string().trim().optional().describe("A spec's name or file. Default: all that are registered."),
    spec_type: specType.optional().describe("The file's type. Default: told from the file."),
    paths: z.array(z.string().trim().min(1)).default([]).describe('Files or folders to check. Default: all code.'),
    strict: z.boolean().default(false).describe('Fail on warnings too.'),
  }),
  output: z.object({ ok: z.boolean(), specs: z.array(coverageView) }),
  async handler(ctx, input) {
    const { checkCoverage } = await import('../conformance/index.ts');
    const specs = await checkCoverage(ctx, input);
    const passes = ({ result, warnings, total }: (typeof specs)[number]) =>
      (result === 'valid' || (result === 'unknown' && total === 0)) && !(input.strict && warnings.length > 0);
    return { ok: specs.every(passes), specs };
  },
});
