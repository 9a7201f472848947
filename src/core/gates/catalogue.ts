import type { Context } from '../../engine/context.ts';
import { unique } from '../../kernel/collections.ts';
import { invalid, missing } from '../../kernel/errors.ts';
import type { Settings } from '../../kernel/settings/index.ts';
import { didYouMean, listSome } from '../../kernel/text.ts';
import { gateName } from '../tasks/api.ts';

const STANDARD_GATES = new Map([
  ['G1', 'Scope'],
  ['G2', 'Requirements'],
  ['G3', 'Architecture'],
  ['G4', 'Design'],
  ['G5', 'Features'],
  ['G6', 'Quality'],
  ['G7', 'Security'],
  ['G8', 'Go/no-go'],
  ['G9', 'Production'],
  ['G10', 'Completion'],
]);

export interface Gate {
  name: string;
  title: string;
  /** The checks that must pass. Undefined if the settings do not say. */
  checks: string[] | undefined;
}

/** `G5` for `G5.2`. */
function parentOf(name: string): string | undefined {
  return /^(.+)\.[^.]+$/.exec(name)?.[1];
}

/** A sub-gate that has no settings of its own requires what its parent does. */
export function describeGate(settings: Settings, name: string): Gate {
  const own = Object.entries(settings.gates).find(([key]) => gateName(key) === name)?.[1];
  const parent = parentOf(name);
  const inherited = parent === undefined ? undefined : describeGate(settings, parent);
  return {
    name,
    title: own?.title ?? STANDARD_GATES.get(name) ?? inherited?.title ?? '',
    checks: own?.checks ?? inherited?.checks,
  };
}

/** The standard gates, the configured ones, and any that a task or a request has named. */
export async function knownGates(ctx: Context): Promise<string[]> {
  const { db } = ctx.store;
  const requested = await db.selectFrom('gates').select('name').execute();
  const awaited = await db
    .selectFrom('tasks')
    .select('gate')
    .distinct()
    .where('gate', 'is not', null)
    .execute();
  const names = unique([
    ...STANDARD_GATES.keys(),
    ...Object.keys((await ctx.settings()).gates).map(gateName),
    ...requested.map(({ name }) => name),
    ...awaited.flatMap(({ gate }) => gate ?? []),
  ]);
  const sortKey = (name: string) =>
    (/^G\d/.test(name) ? '0' : '1') + name.replace(/\d+/g, (digits) => digits.padStart(9, '0'));
  return names.sort((a, b) => (sortKey(a) < sortKey(b) ? -1 : 1));
}

export async function findGate(ctx: Context, given: string): Promise<Gate | undefined> {
  const name = gateName(given);
  const known = await knownGates(ctx);
  const isKnown = known.includes(name) || known.includes(parentOf(name) ?? '');
  return isKnown ? describeGate(await ctx.settings(), name) : undefined;
}

export async function requireGate(ctx: Context, given: string): Promise<Gate> {
  const gate = await findGate(ctx, given);
  if (gate) return gate;
  const known = await knownGates(ctx);
  const advice = `There are ${listSome(known, 20)}; add your own under "gates" in baton.yaml.`;
  const message = `gate: there is no gate "${given}". ${advice}${didYouMean(given, known)}`;
  throw missing('GATE_NOT_FOUND', message, { field: 'gate' });
}

/** A required check that has been renamed must not let the gate through unproven. */
export function assertChecksConfigured(settings: Settings, gate: Gate): void {
  const unknown = gate.checks?.find((check) => !Object.hasOwn(settings.checks, check));
  if (unknown === undefined) return;
  const suggestion = didYouMean(unknown, Object.keys(settings.checks));
  throw invalid(
    'INVALID_SETTINGS',
    `baton.yaml: gate ${gate.name} requires "${unknown}", which is not under "checks".${suggestion}`,
  );
}

/** `G3 (Architecture)`. */
export function labelOf({ name, title }: Pick<Gate, 'name' | 'title'>): string {
  return title ? `${name} (${title})` : name;
}
