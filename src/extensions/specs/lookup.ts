import type { Context } from '../../engine/context.ts';
import { invalidArgument } from '../../kernel/errors.ts';
import type { SpecRow, SpecType } from '../../store/schema/specs.ts';
import type { SpecDocument, SpecPart } from './formats/document.ts';
import { openSpec, requirePart, type SpecSource } from './formats/index.ts';
import { allSpecs, noSuchSpec, requireVersion, sourceOf, specsCalled } from './records.ts';

export interface SpecAddress {
  name?: string | undefined;
  spec_type?: SpecType | undefined;
  /** A path in the spec, which may begin with the spec's name or type, as in `spec_refs`. */
  path?: string | undefined;
  version?: number | undefined;
}

interface Opened {
  source: SpecSource;
  document: SpecDocument;
}

export interface FoundPart extends Opened {
  spec: SpecRow;
  part: SpecPart;
}

/** A server briefs task after task from the same few specs, and need parse each only once. */
const recentlyOpened = new Map<string, Opened>();
const MOST_KEPT = 8;

async function open(ctx: Context, spec: SpecRow, version: number | undefined): Promise<Opened> {
  const key = spec.type + spec.hashes;
  const kept = version === undefined && recentlyOpened.get(key);
  if (kept) return kept;
  const source = sourceOf(
    await requireVersion(ctx.store, { ...spec, version: version ?? spec.version }),
  );
  const opened = { source, document: await openSpec(source) };
  if (recentlyOpened.size >= MOST_KEPT) recentlyOpened.clear();
  if (version === undefined) recentlyOpened.set(key, opened);
  return opened;
}

/** Where several specs answer to the address, the first that has the path wins. */
export async function findPart(ctx: Context, address: SpecAddress): Promise<FoundPart> {
  const readings = readingsOf(await allSpecs(ctx.store), address);
  const [first, second] = readings;
  if (
    second &&
    first?.path === '' &&
    address.name === undefined &&
    address.spec_type === undefined &&
    !address.path
  ) {
    const names = readings.map(({ spec }) => spec.name).join(', ');
    throw invalidArgument('name', `is needed to choose among ${names}.`);
  }
  for (const { spec, path } of readings) {
    const opened = await open(ctx, spec, address.version);
    const part = opened.document.find(path);
    if (part) return { ...opened, spec, part };
  }
  if (!first) throw noSuchSpec(await allSpecs(ctx.store), address.name ?? address.spec_type);
  const opened = await open(ctx, first.spec, address.version);
  return {
    ...opened,
    spec: first.spec,
    part: requirePart(opened.document, first.path, first.spec.name),
  };
}

/** Each way to read the address, the likeliest first. */
function readingsOf(specs: SpecRow[], { name, spec_type, path: given = '' }: SpecAddress) {
  // Everything below a part is that part.
  const path = given.replace(/(^|\.)\*$/, '');
  const word = name ?? spec_type;
  const candidates = (word === undefined ? specs : specsCalled(specs, word)).filter(
    ({ type }) => type === (spec_type ?? type),
  );
  const [head = '', ...rest] = path.split('.');
  const [file = '', ...fragment] = path.split('#');
  return [
    ...specsCalled(candidates, head).map((spec) => ({ spec, path: rest.join('.') })),
    ...candidates
      .filter((spec) => spec.path === file)
      .map((spec) => ({ spec, path: fragment.join('#') })),
    ...candidates.map((spec) => ({ spec, path })),
  ];
}
