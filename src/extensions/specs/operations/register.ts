import * as z from 'zod';
import { prepareToAsk } from '../../../core/decisions/api.ts';
import { isGateApproved } from '../../../core/gates/api.ts';
import { claimArguments } from '../../../core/tasks/api.ts';
import type { Tx } from '../../../engine/context.ts';
import { taskId, worktree } from '../../../engine/fields.ts';
import { defineOperation } from '../../../engine/operation.ts';
import { invalidArgument, refused } from '../../../kernel/errors.ts';
import { fromJson } from '../../../store/json.ts';
import type { SpecRow } from '../../../store/schema/specs.ts';
import { ARCHITECTURE_GATE } from '../locking.ts';
import { allSpecs, putInForce, requireSpec, requireVersion, setLocked } from '../records.ts';
import { type Draft, nameFor, readDraft, storeVersion } from '../registration.ts';
import { diffFiles, proposeRevision, withdrawProposal } from '../revisions.ts';
import { specType, specView, viewSpec } from '../views.ts';

export const registerSpec = defineOperation({
  name: 'register_spec',
  description:
    'Make a file a spec that all agents read, or store its new version. On a locked spec this ' +
    'proposes a revision to a person; task_id blocks that task until the answer.',
  role: 'agent',
  tool: 'all',
  localOnly: true,
  input: z.object({
    spec_path: z.string().trim().min(1).meta({ description: 'The file.', hint: 'the file' }),
    spec_type: specType.optional().describe('Default: told from the file.'),
    name: z
      .string()
      .trim()
      .toLowerCase()
      .regex(/^[\p{L}\p{N}][\p{L}\p{N}_-]{0,79}$/u, 'may hold only letters, digits, _ and -.')
      .optional()
      .describe("What spec_refs call it. Default: its type, or if that is taken, its file's name."),
    lock: z.boolean().optional().describe('Lock it. Default: only once gate G3 is approved.'),
    reason: z.string().trim().optional().describe('Why it changes.'),
    task_id: taskId.optional().describe('A task that must wait if this becomes a proposal.'),
    worker_id: claimArguments.worker_id.meta({ unlisted: true }),
    worktree,
  }),
  output: specView.extend({ status: z.enum(['registered', 'revised', 'unchanged', 'proposed']) }),
  async handler(ctx, { spec_path, spec_type, name, lock, reason = null, task_id, worker_id }) {
    const specs = await allSpecs(ctx.store);
    const draft = await readDraft(
      ctx,
      spec_path,
      (path) => spec_type ?? findSpec(specs, path, name)?.type,
    );
    const known = findSpec(specs, draft.path, name);
    const needsApproval = known?.locked === 1 && !isSame(known, draft);
    const diff =
      needsApproval &&
      (await diffFiles(fromJson((await requireVersion(ctx.store, known)).files), draft.files));
    const asker = needsApproval ? await prepareToAsk(ctx, task_id, { worker_id }) : undefined;
    if (known?.locked && lock === false)
      ctx.warn(`${known.name} stays locked. Only a person can unlock it.`);

    const outcome = await ctx.write(async (tx) => {
      const current = await allSpecs(tx);
      const spec = findSpec(current, draft.path, name);
      if (spec?.locked && !isSame(spec, draft)) {
        if (diff === false || spec.version !== known?.version) throw changedMeanwhile(spec);
        await proposeRevision(tx, spec, { draft, diff, reason, asker });
        return { name: spec.name, status: 'proposed' as const };
      }
      const called = spec?.name ?? name ?? nameFor(current, draft);
      const status = await accept(tx, called, spec, draft, reason);
      const locks = lock ?? (!spec && (await isGateApproved(tx, ARCHITECTURE_GATE)));
      if (locks) await setLocked(tx, await requireSpec(tx, called), true);
      return { name: called, status };
    });
    const view = await viewSpec(ctx, await requireSpec(ctx.store, outcome.name));
    return { status: outcome.status, ...view };
  },
});

/** A file is one spec, whatever it is called: a second name would be a way around its lock. */
function findSpec(specs: readonly SpecRow[], path: string, name: string | undefined) {
  const owner = specs.find((spec) => spec.path === path);
  if (owner && name !== undefined && owner.name !== name) {
    throw invalidArgument(
      'name',
      `${path} is registered as ${owner.name} already. Leave name out.`,
    );
  }
  return owner ?? specs.find((spec) => spec.name === name);
}

function isSame(spec: SpecRow, draft: Draft): boolean {
  return spec.hashes === draft.hashes && spec.type === draft.type;
}

async function accept(
  tx: Tx,
  name: string,
  spec: SpecRow | undefined,
  draft: Draft,
  reason: string | null,
) {
  if (spec && isSame(spec, draft)) return 'unchanged' as const;
  await withdrawProposal(tx, name, 'A newer version was registered.');
  await putInForce(
    tx,
    await storeVersion(tx, draft, { name, status: 'accepted', reason, decision_id: null }),
  );
  return spec ? ('revised' as const) : ('registered' as const);
}

function changedMeanwhile({ name }: SpecRow) {
  return refused(
    'SPEC_CHANGED',
    `${name} was locked or revised just now. Read it, and register again.`,
  );
}
