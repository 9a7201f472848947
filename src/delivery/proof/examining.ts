import type { Context } from '../../engine/context.ts';
import type { SubmittedWork } from '../../engine/feature.ts';
import { groupBy } from '../../kernel/collections.ts';
import type { Proof } from '../../store/schema/submissions.ts';
import type { Change } from './change.ts';
import { changesBehaviour, findOutsideScope } from './flags/extent.ts';
import { type Flag, NOTHING_CHANGED } from './flags/flag.ts';
import { idiomCounter, readFlags } from './flags/index.ts';
import { type Inventory, takeInventory } from './inventory.ts';
import { probeAcceptance } from './probes/acceptance.ts';
import { bringsTests, type NewTestsFinding, noNewTest, probeNewTests } from './probes/new-tests.ts';
import { type OldTestsFinding, probeOldTests, restorationOf } from './probes/old-tests.ts';
import { Prober } from './probes/prober.ts';
import { probeTestsRun } from './probes/tests-run.ts';
import { readSubject } from './subject.ts';
import { runsProbes, type Terms } from './terms.ts';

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
  const subject = await readSubject(ctx, work, terms);
  if (!subject) {
    return { proof: { old_tests: 'untouched', new_tests: 'none', flags: [NOTHING_CHANGED] } };
  }
  const { change, runnable } = subject;
  const inventory = takeInventory(change.files);
  const read = terms.mode === 'off' ? [] : await flagsOf(ctx, work, terms, change, inventory);
  const prober = new Prober(ctx, work, change.commit);
  try {
    const acceptance = await probeAcceptance(prober, runnable, terms.acceptance);
    const mayProbe = runsProbes(terms) && work.checks.length > 0;
    // Work that fails its acceptance tests is going nowhere without a person.
    const { old, fresh, compared } =
      mayProbe && acceptance.flags.length === 0
        ? await runProbes(prober, runnable, inventory, terms)
        : withoutProbes(runnable, inventory, terms);

    const areOldTestsSound = compared?.length === 0 && ['pass', 'untouched'].includes(old.outcome);
    const standing = read.filter(({ isProvisional }) => !(isProvisional && areOldTestsSound));
    const flags = arrange([
      ...acceptance.flags,
      ...old.flags,
      ...standing,
      ...unexplained(compared ?? [], standing),
      ...fresh.flags,
    ]);
    const isUnseen = change.files.length === 0 && terms.isUnclaimed;
    return {
      proof: {
        old_tests: isUnseen ? 'unknown' : old.outcome,
        new_tests: isUnseen ? 'unknown' : fresh.outcome,
        flags,
      },
      output: acceptance.output ?? old.output,
      needsPerson: acceptance.needsPerson,
    };
  } finally {
    await prober.close();
  }
}

async function flagsOf(
  ctx: Context,
  { claim }: SubmittedWork,
  { kind, needsChange, request, scope, repair, isUnclaimed }: Terms,
  change: Change,
  inventory: Inventory,
): Promise<Flag[]> {
  // Work that was done without a claim may be on the default branch already.
  if (change.files.length === 0) return needsChange && !isUnclaimed ? [NOTHING_CHANGED] : [];
  const usesInBase = idiomCounter(ctx.repository.root, change.base);
  // In a shared checkout, or with no claim, nobody can tell whose change a file is.
  const knowsAuthor = !claim.shared_checkout && !isUnclaimed;
  const chosen = change.files.filter(({ path }) => !repair?.conflicts.includes(path));
  return [
    ...(await readFlags({ change, inventory, kind: repair ? null : kind, request, usesInBase })),
    ...(knowsAuthor ? findOutsideScope(chosen, scope) : []),
  ];
}

interface Probed {
  old: OldTestsFinding;
  fresh: NewTestsFinding;
  /** From comparing the tests that ran. Undefined if they could not be compared. */
  compared?: Flag[] | undefined;
}

function withoutProbes(change: Change, inventory: Inventory, terms: Terms): Probed {
  const hasNewTests = terms.acceptance.length > 0 || bringsTests(change, inventory);
  const outcome = terms.originalProof?.new_tests ?? (hasNewTests ? 'unknown' : 'none');
  return {
    old: { outcome: restorationOf(change, inventory) ? 'unknown' : 'untouched', flags: [] },
    fresh: { outcome, flags: [] },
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
  // What a person let the original task take out is not held against its repair.
  const wasExcused = terms.originalProof?.flags.some(({ code }) => code === 'fewer_tests');
  return {
    compared: wasExcused ? [] : await probeTestsRun(prober, change, inventory),
    old: await probeOldTests(prober, change, inventory, terms),
    fresh: terms.needsNewTest
      ? await probeNewTests(prober, change, inventory, terms.acceptance)
      : unprobed.fresh,
  };
}

/** That fewer tests ran is no news where the line that removes or stops them has been found. */
function unexplained(compared: Flag[], read: Flag[]): Flag[] {
  const isExplained = read.some(({ code }) => code === 'fewer_tests' || code === 'skip_added');
  return compared.filter(({ code }) => !(isExplained && code === 'fewer_tests'));
}

/** One flag of each code comes first, so that a list which is cut short still shows every kind. */
function arrange(flags: Flag[]): Proof['flags'] {
  const groups = [...groupBy(flags, ({ code }) => code).values()];
  const firsts = groups.flatMap((group) => group.slice(0, 1));
  return [...firsts, ...groups.flatMap((group) => group.slice(1))]
    .slice(0, MOST_FLAGS)
    .map(({ isProvisional: _settled, ...flag }) => flag);
}
