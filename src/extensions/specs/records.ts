import type { Tx } from '../../engine/context.ts';
import { unique } from '../../kernel/collections.ts';
import { missing } from '../../kernel/errors.ts';
import { didYouMean } from '../../kernel/text.ts';
import { fromJson, toFlag } from '../../store/json.ts';
import type { SpecRow, SpecType, SpecVersionRow } from '../../store/schema/specs.ts';
import { compiled, type Reader } from '../../store/sql.ts';
import type { SpecSource } from './formats/index.ts';

declare module '../../engine/events.ts' {
  interface EventData {
    /** A version came into force: the first, a new one of an unlocked spec, or an approved one. */
    'spec.registered': { spec: string; version: number; path: string };
    'spec.locked': { spec: string };
    'spec.unlocked': { spec: string };
    'spec.removed': { spec: string };
  }
}

const selectSpecs = compiled((db, _none: object) =>
  db.selectFrom('specs').selectAll().orderBy('name'),
);

export function allSpecs(reader: Reader): Promise<SpecRow[]> {
  return selectSpecs(reader, {});
}

/** The specs that a word can mean: the one of that name or file first, then all of that type. */
export function specsCalled(specs: readonly SpecRow[], word: string): SpecRow[] {
  const folded = word.toLowerCase();
  const named = specs.filter(({ name, path }) => name === folded || path === word);
  const typed = specs.filter(({ type }) => type === folded.replace('-', '_'));
  return unique([...named, ...typed]);
}

export async function requireSpec(reader: Reader, word: string): Promise<SpecRow> {
  const specs = await allSpecs(reader);
  const [spec] = specsCalled(specs, word);
  if (!spec) throw noSuchSpec(specs, word);
  return spec;
}

export function noSuchSpec(specs: readonly SpecRow[], word: string | SpecType | undefined) {
  const names = specs.map(({ name }) => name);
  const advice =
    names.length > 0
      ? `There are: ${names.join(', ')}.${didYouMean(word ?? '', names)}`
      : 'Register one with register_spec or `baton spec register FILE`.';
  return missing(
    'SPEC_NOT_FOUND',
    `No ${word ? `spec "${word}"` : 'spec'} is registered. ${advice}`,
  );
}

export async function requireVersion(
  reader: Reader,
  { name, version }: Pick<SpecRow, 'name' | 'version'>,
) {
  const row = await reader.db
    .selectFrom('spec_versions')
    .selectAll()
    .where('name', '=', name)
    .where('version', '=', version)
    .executeTakeFirst();
  if (row) return row;
  throw missing(
    'SPEC_NOT_FOUND',
    `${name} has no version ${version}. See \`baton spec history ${name}\`.`,
  );
}

export type VersionSummary = Omit<SpecVersionRow, 'files'>;

/** The latest first, without their text. */
export function versionsOf(reader: Reader, name: string): Promise<VersionSummary[]> {
  return reader.db
    .selectFrom('spec_versions')
    .select(['name', 'version', 'type', 'path', 'hashes', 'status'])
    .select(['reason', 'author', 'created_at', 'decision_id'])
    .where('name', '=', name)
    .orderBy('version', 'desc')
    .execute();
}

export function sourceOf({ type, path, files }: SpecVersionRow): SpecSource {
  const texts = fromJson(files);
  return { type, path, read: (file) => texts[file] ?? '' };
}

/** Makes a stored version the one that agents read. A lock stays as it is. */
export async function putInForce(tx: Tx, { name, type, path, version, hashes }: VersionSummary) {
  const current = { type, path, version, hashes };
  await tx.db
    .insertInto('specs')
    .values({ name, ...current, locked: 0 })
    .onConflict((conflict) => conflict.column('name').doUpdateSet(current))
    .execute();
  await tx.emit({ type: 'spec.registered', data: { spec: name, version, path } });
}

export async function setLocked(tx: Tx, spec: SpecRow, isLocked: boolean): Promise<void> {
  const locked = toFlag(isLocked);
  if (spec.locked === locked) return;
  await tx.db.updateTable('specs').set({ locked }).where('name', '=', spec.name).execute();
  await tx.emit({ type: isLocked ? 'spec.locked' : 'spec.unlocked', data: { spec: spec.name } });
}
