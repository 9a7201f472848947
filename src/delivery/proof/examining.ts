import type { Context } from '../../engine/context.ts';
import type { SubmittedWork } from '../../engine/feature.ts';
import { groupBy } from '../../kernel/collections.ts';
import { fromJson } from '../../store/json.ts';
import type { Proof } from '../../store/schema/submissions.ts';
import { type Change, readChange } from './change.ts';
import { changesBehaviour, findOutsideScope } from './flags/extent.ts';
import { type Flag, NOTHING_CHANGED } from './flags/flag.ts';
import { idiomCounter, readFlags } from './flags/index.ts';
import { type Inventory, takeInventory } from './inventory.ts';
import { type AcceptanceFinding, probeAcceptance } from './probes/acceptance.ts';
import { bringsTests, type NewTestsFinding, noNewTest, probeNewTests } from './probes/new-tests.ts';
import { type OldTestsFinding, probeOldTests, restorationOf } from './probes/old-tests.ts';
import { Prober } from './probes/prober.ts';
import { probeTestsRun } from './probes/tests-run.ts';
import { harnessOf } from './probes/trees.ts';
import type { Terms } from './terms.ts';

const MOST_FLAGS = 50;

export interface Examination {
  proof: Proof;
  /** What a failing probe printed, if the worker may see it. */
  output?: string | undefined;
  needsPerson?: boolean | undefined;
}

/** Reads the change, and runs those probes that the terms ask for and that could find something. */
export async function examine(
  ctx: Context,
  work: SubmittedWork,
  terms: Terms,
): Promise<Examination> {
  const change = await changeOf(ctx, work, terms);
  if (!change) {
    const flags = [NOTHING_CHANGED];
    return { proof: { old_tests: 'untouched', new_tests: 'none', flags } };
  }
  const inventory = takeInventory(change.files);
  const read = terms.mode === 'off' ? [] : await flagsOf(ctx, work, terms, change, inventory);
  const prober = new Prober(ctx, work, change.commit);
  try {
    const acceptance = await checkAcceptance(prober, change, terms);
    const mayProbe =
      (terms.mode === 'report' || terms.mode === 'enforce') && work.checks.length > 0;
    // Work that is about to be refused is probed when it comes back.
    const isFinal = acceptance.flags.length === 0 || Boolean(work.submission.explanation);
    const { old, fresh, compared } =
      mayProbe && isFinal
        ? await runProbes(prober, change, inventory, terms)
        : withoutProbes(change, inventory, terms);

    const areOldTestsSound = compared?.length === 0 && ['pass', 'untouched'].includes(old.outcome);
    const standing = read.filter(({ isProvisional }) => !(isProvisional && areOldTestsSound));
    const flags = [
      ...acceptance.flags,
      ...old.flags,
      ...standing,
      ...unexplained(compared, standing),
      ...fresh.flags,
    ];
    return {
      proof: { old_tests: old.outcome, new_tests: fresh.outcome, flags: arrange(flags) },
      output: acceptance.output ?? old.output,
      needsPerson: acceptance.needsPerson,
    };
  } finally {
    await prober.close();
  }
}

/** Undefined if there is no commit at all: nothing was done in a repository that has none. */
async function changeOf(ctx: Context, { submission }: SubmittedWork, { acceptance }: Terms) {
  const { base } = submission;
  const commit = submission.commit_id ?? base;
  if (commit === null) return undefined;
  // Acceptance tests are the task's, and whatever the worker did to them is undone.
  const own = new Set(fromJson(submission.files));
  for (const { path } of acceptance) own.delete(path);
  const isOwn = (path: string) => own.has(path);
  return readChange(ctx.repository.root, await ctx.settings(), { base, commit, isOwn });
}

async function flagsOf(
  ctx: Context,
  { claim }: SubmittedWork,
  { kind, needsChange, original, scope }: Terms,
  change: Change,
  inventory: Inventory,
): Promise<Flag[]> {
  if (change.files.length === 0) return needsChange ? [NOTHING_CHANGED] : [];
  const request = `${original.title}\n${original.description}`;
  const usesInBase = idiomCounter(ctx.repository.root, change.base);
  return [
    ...(await readFlags({ change, inventory, kind, request, usesInBase })),
    // In a shared checkout nobody can tell whose change a file is.
    ...(claim.shared_checkout ? [] : findOutsideScope(change.files, scope)),
  ];
}

async function checkAcceptance(
  prober: Prober,
  change: Change,
  terms: Terms,
): Promise<AcceptanceFinding> {
  if (terms.acceptance.length === 0) return { flags: [] };
  const hasNewHarness = harnessOf(change, 'before').size > 0;
  return probeAcceptance(prober, { commit: change.commit, tests: terms.acceptance, hasNewHarness });
}

interface Probed {
  old: OldTestsFinding;
  fresh: NewTestsFinding;
  /** From comparing the tests that ran. Undefined if they could not be compared. */
  compared?: Flag[] | undefined;
}

function withoutProbes(change: Change, inventory: Inventory, { acceptance }: Terms): Probed {
  const hasNewTests = acceptance.length > 0 || bringsTests(change, inventory);
  return {
    old: { outcome: restorationOf(change, inventory) ? 'unknown' : 'untouched', flags: [] },
    fresh: { outcome: hasNewTests ? 'unknown' : 'none', flags: [] },
  };
}

async function runProbes(
  prober: Prober,
  change: Change,
  inventory: Inventory,
  terms: Terms,
): Promise<Probed> {
  const unprobed = withoutProbes(change, inventory, terms);
  if (!change.files.some(changesBehaviour)) {
    const lacksTest = terms.needsNewTest && change.files.length > 0;
    return {
      old: { outcome: 'untouched', flags: [] },
      fresh: lacksTest ? noNewTest(change) : unprobed.fresh,
    };
  }
  return {
    compared: await probeTestsRun(prober, change, inventory),
    old: await probeOldTests(prober, change, inventory),
    fresh: terms.needsNewTest
      ? await probeNewTests(prober, change, inventory, terms.acceptance)
      : unprobed.fresh,
  };
}

/** That fewer tests ran is no news where the line that removes or stops them has been found. */
function unexplained(compared: Flag[] | undefined, read: Flag[]): Flag[] {
  const isExplained = read.some(({ code }) => code === 'fewer_tests');
  return (compared ?? []).filter(({ code }) => !(isExplained && code === 'fewer_tests'));
}

/** One flag of each code comes first, so that a list which is cut short still shows every kind. */
function arrange(flags: Flag[]): Proof['flags'] {
  const groups = [...groupBy(flags, ({ code }) => code).values()];
  return [
    ...groups.flatMap((group) => group.slice(0, 1)),
    ...groups.flatMap((group) => group.slice(1)),
  ]
    .slice(0, MOST_FLAGS)
    .map(({ code, message, path, line }) => ({ code, message, path, line }));
}
