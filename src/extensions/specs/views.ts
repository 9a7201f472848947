import * as z from 'zod';
import type { Context } from '../../engine/context.ts';
import { name } from '../../engine/fields.ts';
import { fromJson } from '../../store/json.ts';
import { SPEC_TYPES, type SpecRow } from '../../store/schema/specs.ts';
import { driftedFiles } from './drift.ts';
import { versionsOf } from './records.ts';

export const specType = z.enum(SPEC_TYPES);
export const specName = name.describe("A spec's name, type or file.");

export const specView = z.object({
  name: z.string(),
  spec_type: specType,
  spec_path: z.string(),
  version: z.number().describe('The version in force.'),
  locked: z.boolean(),
  files: z.array(z.string()).describe('Its main file, and those that it refers to.'),
  drifted: z.array(z.string()).describe('Files that differ in the worktree from that version.'),
  decision_id: z.string().nullable().describe('The proposed revision that waits for a person.'),
});
export type SpecView = z.output<typeof specView>;

export async function viewSpec(ctx: Context, spec: SpecRow): Promise<SpecView> {
  const proposal = (await versionsOf(ctx.store, spec.name)).find(
    ({ status }) => status === 'proposed',
  );
  return {
    name: spec.name,
    spec_type: spec.type,
    spec_path: spec.path,
    version: spec.version,
    locked: spec.locked === 1,
    files: Object.keys(fromJson(spec.hashes)),
    drifted: driftedFiles(ctx.worktree ?? ctx.repository.root, spec),
    decision_id: proposal?.decision_id ?? null,
  };
}
