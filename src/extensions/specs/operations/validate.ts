import { statSync } from 'node:fs';
import * as z from 'zod';
import type { Context } from '../../../engine/context.ts';
import { worktree } from '../../../engine/fields.ts';
import { defineOperation } from '../../../engine/operation.ts';
import { toPath } from '../../../kernel/files.ts';
import type { SpecType } from '../../../store/schema/specs.ts';
import { conformanceView, coverageView } from '../conformance/findings.ts';
import { driftedFiles, warnOfDrift } from '../drift.ts';
import { findPart } from '../lookup.ts';
import { allSpecs, noSuchSpec, requireVersion, sourceOf, specsCalled } from '../records.ts';
import { readDraft } from '../registration.ts';
import { specName, specType } from '../views.ts';

export const validateAgainstSpec = defineOperation({
  name: 'validate_against_spec',
  description: 'Check a file against part of a spec. The result is valid, invalid or unknown.',
  role: 'viewer',
  tool: 'worker',
  localOnly: true,
  input: z.object({
    file_path: z
      .string()
      .trim()
      .min(1)
      .describe('The code, as a file or a folder; or a data file.'),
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
    spec: z
      .string()
      .trim()
      .optional()
      .describe("A spec's name or file. Default: all that are registered."),
    spec_type: specType.optional().describe("The file's type. Default: told from the file."),
    paths: z
      .array(z.string().trim().min(1))
      .default([])
      .describe('Files or folders to check. Default: all code.'),
    strict: z.boolean().default(false).describe('Fail on warnings too.'),
  }),
  output: z.object({ ok: z.boolean(), specs: z.array(coverageView) }),
  async handler(ctx, { spec, spec_type, paths, strict }) {
    const [{ measureCoverage }, { Sources }] = await Promise.all([
      import('../conformance/index.ts'),
      import('../code/sources.ts'),
    ]);
    const sources = await Sources.of(ctx.requireWorktree());
    const specs: Coverage[] = [];
    for (const { name, source, drift } of await specsToCheck(ctx, spec, spec_type)) {
      ctx.progress({ message: `Checking ${name}` });
      const coverage = await measureCoverage(sources, source, paths);
      const errors = [...drift, ...coverage.errors];
      specs.push({
        name,
        spec_type: source.type,
        ...coverage,
        errors,
        result: errors.length > 0 ? 'invalid' : coverage.result,
      });
    }
    // A Markdown spec cannot be checked against code, and that should not fail a build.
    const passes = ({ errors, undecided, warnings }: Coverage) =>
      errors.length + undecided.length + (strict ? warnings.length : 0) === 0;
    return { ok: specs.every(passes), specs };
  },
});

type Coverage = z.output<typeof coverageView>;

async function specsToCheck(ctx: Context, given: string | undefined, type: SpecType | undefined) {
  const worktree = ctx.requireWorktree();
  if (
    given !== undefined &&
    statSync(toPath(given, worktree), { throwIfNoEntry: false })?.isFile()
  ) {
    const source = await readDraft(ctx, given, () => type);
    return [{ name: source.path, source, drift: [] }];
  }
  await ctx.workspace.assertOwnDatabase();
  const all = await allSpecs(ctx.store);
  const chosen = given === undefined ? all : specsCalled(all, given);
  if (chosen.length === 0) throw noSuchSpec(all, given);
  return Promise.all(
    chosen.map(async (spec) => {
      if (!spec.locked) warnOfDrift(ctx, spec);
      const message = `It differs from version ${spec.version} of ${spec.name}, which is locked.`;
      const drift = spec.locked
        ? driftedFiles(worktree, spec).map((file) => ({ file, message }))
        : [];
      return { name: spec.name, source: sourceOf(await requireVersion(ctx.store, spec)), drift };
    }),
  );
}
