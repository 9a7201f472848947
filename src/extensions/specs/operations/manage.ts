import * as z from 'zod';
import type { Context } from '../../../engine/context.ts';
import { defineOperation } from '../../../engine/operation.ts';
import { isoTime } from '../../../kernel/clock.ts';
import { encodeLike } from '../../../kernel/decode.ts';
import { readTextIfPresent, writeFileAtomically } from '../../../kernel/files.ts';
import { confine } from '../../../repo/confine.ts';
import { fromJson } from '../../../store/json.ts';
import { driftedFiles, LARGEST_FILE, readSpecFile } from '../drift.ts';
import { allSpecs, requireSpec, requireVersion, setLocked, versionsOf } from '../records.ts';
import { diffFiles, withdrawProposal } from '../revisions.ts';
import { specName, specView, viewSpec } from '../views.ts';

const oneSpec = z.object({ name: specName });
const version = z.int().min(1).max(1_000_000).optional();

export const listSpecs = defineOperation({
  name: 'list_specs',
  description: 'The registered specs, with their locks and any drift.',
  role: 'viewer',
  input: z.object({}),
  output: z.object({ total: z.number(), specs: z.array(specView) }),
  async handler(ctx) {
    const specs = await Promise.all((await allSpecs(ctx.store)).map((spec) => viewSpec(ctx, spec)));
    return { total: specs.length, specs };
  },
});

async function changeLock(ctx: Context, name: string, isLocked: boolean) {
  await ctx.write(async (tx) => setLocked(tx, await requireSpec(tx, name), isLocked));
  return viewSpec(ctx, await requireSpec(ctx.store, name));
}

export const lockSpec = defineOperation({
  name: 'lock_spec',
  description:
    "Lock a spec's registered version. From then on, only a person can approve a change.",
  role: 'agent',
  input: oneSpec,
  output: specView,
  handler: (ctx, { name }) => changeLock(ctx, name, true),
});

export const unlockSpec = defineOperation({
  name: 'unlock_spec',
  description: 'Let agents change a spec without approval again.',
  role: 'admin',
  input: oneSpec,
  output: specView,
  handler: (ctx, { name }) => changeLock(ctx, name, false),
});

export const removeSpec = defineOperation({
  name: 'remove_spec',
  description: 'Stop treating a file as a spec. The file and the stored versions stay.',
  role: 'admin',
  input: oneSpec,
  output: z.object({ name: z.string() }),
  handler: (ctx, input) =>
    ctx.write(async (tx) => {
      const { name } = await requireSpec(tx, input.name);
      await withdrawProposal(tx, name, 'The spec was removed.');
      await tx.db.deleteFrom('specs').where('name', '=', name).execute();
      await tx.emit({ type: 'spec.removed', data: { spec: name } });
      return { name };
    }),
});

export const listSpecVersions = defineOperation({
  name: 'list_spec_versions',
  description: "A spec's versions, the latest first, with those that were only proposed.",
  role: 'viewer',
  input: oneSpec,
  output: z.object({
    name: z.string(),
    total: z.number(),
    versions: z.array(
      z.object({
        version: z.number(),
        status: z.enum(['current', 'superseded', 'proposed', 'rejected', 'withdrawn']),
        author: z.string(),
        created_at: z.string(),
        reason: z.string().nullable(),
        decision_id: z.string().nullable(),
      }),
    ),
  }),
  async handler({ store }, { name }) {
    const spec = await requireSpec(store, name);
    const versions = (await versionsOf(store, spec.name)).map((row) => {
      const standing =
        row.version === spec.version ? ('current' as const) : ('superseded' as const);
      const { version, author, reason, decision_id } = row;
      const status = row.status === 'accepted' ? standing : row.status;
      return { version, status, author, created_at: isoTime(row.created_at), reason, decision_id };
    });
    return { name: spec.name, total: versions.length, versions };
  },
});

export const diffSpec = defineOperation({
  name: 'diff_spec',
  description: 'What changed in a spec: between versions, in a proposal, or in the worktree.',
  role: 'viewer',
  input: oneSpec.extend({
    from: version.describe('Default: the version in force.'),
    to: version.describe('Default: the proposed version if there is one, else the worktree.'),
  }),
  output: z.object({ from: z.number(), to: z.number().nullable(), diff: z.string() }),
  async handler(ctx, input) {
    const { name, version: current } = await requireSpec(ctx.store, input.name);
    const filesOf = async (version: number) =>
      fromJson((await requireVersion(ctx.store, { name, version })).files);
    const proposal = (await versionsOf(ctx.store, name)).find(
      ({ status }) => status === 'proposed',
    );
    const from = input.from ?? current;
    const to = input.to ?? proposal?.version ?? null;
    const before = await filesOf(from);
    const onDisk = (path: string) => [path, readSpecFile(ctx.requireWorktree(), path)];
    const after =
      to === null ? Object.fromEntries(Object.keys(before).map(onDisk)) : await filesOf(to);
    return { from, to, diff: await diffFiles(before, after) };
  },
});

export const restoreSpec = defineOperation({
  name: 'restore_spec',
  description: "Write a spec's version in force over the files that have drifted from it.",
  role: 'agent',
  localOnly: true,
  input: oneSpec,
  output: z.object({
    restored: z.array(z.string()),
    replaced: z.string().describe('A diff that brings back what was written over.'),
  }),
  async handler(ctx, { name }) {
    const worktree = ctx.requireWorktree();
    const stored = await requireVersion(ctx.store, await requireSpec(ctx.store, name));
    const texts = fromJson(stored.files);
    const restored = driftedFiles(worktree, stored);
    const edited = { ...texts };
    for (const path of restored) {
      const { absolute } = confine(worktree, path);
      const existing = readTextIfPresent(absolute, LARGEST_FILE);
      const text = texts[path] ?? '';
      edited[path] = existing?.text ?? text;
      writeFileAtomically(absolute, existing ? encodeLike(existing, text) : text);
    }
    return { restored, replaced: await diffFiles(texts, edited) };
  },
});
