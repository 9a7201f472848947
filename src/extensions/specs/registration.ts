import { posix } from 'node:path';
import type { Context, Tx } from '../../engine/context.ts';
import { sha256 } from '../../kernel/ids.ts';
import { slugify } from '../../kernel/text.ts';
import { confine } from '../../repo/confine.ts';
import { toJson } from '../../store/json.ts';
import type { SpecRow, SpecType, SpecVersionRow } from '../../store/schema/specs.ts';
import { readSpecFile } from './drift.ts';
import { guessType, openSpec, type SpecSource } from './formats/index.ts';
import { versionsOf } from './records.ts';

/** A spec as it stands in a worktree, known to be sound. */
export interface Draft extends SpecSource {
  files: Record<string, string>;
  hashes: SpecRow['hashes'];
}

export async function readDraft(
  ctx: Context,
  given: string,
  knownType: (path: string) => SpecType | undefined,
) {
  const worktree = ctx.requireWorktree();
  const path = confine(worktree, given).relative;
  // Opening the spec is what finds its other files, so they are gathered as it asks for them.
  const texts = new Map<string, string>();
  const read = (file: string) => {
    const text = texts.get(file) ?? readSpecFile(worktree, file);
    texts.set(file, text);
    return text;
  };
  const source = { type: knownType(path) ?? guessType(path, read(path)), path, read };
  const warnings = (await (await openSpec(source)).verify?.()) ?? [];
  for (const warning of warnings.slice(0, 10)) ctx.warn(warning);
  if (warnings.length > 10) ctx.warn(`${path} has ${warnings.length - 10} more warnings.`);

  const hashes = [...texts].map(([file, text]) => [file, sha256(text)] as const);
  const draft: Draft = {
    ...source,
    files: Object.fromEntries(texts),
    hashes: toJson(Object.fromEntries(hashes)),
  };
  return draft;
}

/** The first spec of a type is called by the type, which makes `openapi.paths…` a reference to it. */
export function nameFor(specs: readonly SpecRow[], { type, path }: Draft): string {
  const { name: stem, dir } = posix.parse(path);
  const candidates = [type, slugify(stem), slugify(`${dir} ${stem}`, 80)];
  const isFree = (name: string) => name !== '' && specs.every((spec) => spec.name !== name);
  return candidates.find(isFree) ?? `${type}-${sha256(path).slice(0, 6)}`;
}

export async function storeVersion(
  tx: Tx,
  { type, path, files, hashes }: Draft,
  about: Pick<SpecVersionRow, 'name' | 'status' | 'reason' | 'decision_id'>,
): Promise<SpecVersionRow> {
  const [latest] = await versionsOf(tx, about.name);
  const row: SpecVersionRow = {
    ...about,
    version: (latest?.version ?? 0) + 1,
    type,
    path,
    hashes,
    author: tx.ctx.actor,
    created_at: tx.now,
    files: toJson(files),
  };
  await tx.db.insertInto('spec_versions').values(row).execute();
  return row;
}
