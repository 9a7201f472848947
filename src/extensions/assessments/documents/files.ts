import type { Context } from '../../../engine/context.ts';
import { encodeLike } from '../../../kernel/decode.ts';
import { readTextIfPresent, writeFileAtomically } from '../../../kernel/files.ts';
import { sha256 } from '../../../kernel/ids.ts';
import { LIMITS } from '../../../kernel/limits.ts';
import { maskSecrets } from '../../../kernel/secrets.ts';
import { confine } from '../../../repo/confine.ts';
import { OWN_PATHS } from '../../../repo/own-files.ts';
import { mainCheckout } from '../../../repo/repository.ts';
import type { Assessment } from '../records.ts';

const DOCUMENT_NAMES = ['assessment', 'gapAnalysis', 'techDebt', 'enhancementPlan'] as const;
export type DocumentName = (typeof DOCUMENT_NAMES)[number];

/**
 * `current` and `edited` have the latest results, and `outdated` and `kept` do not. The second of
 * each pair also has somebody's own text, which Baton does not replace unasked.
 */
export const DOCUMENT_STATES = ['absent', 'current', 'edited', 'outdated', 'kept'] as const;

export interface DocumentState {
  path: string;
  state: (typeof DOCUMENT_STATES)[number];
}

/**
 * Each file carries its own checksum, so that any clone can tell whether a person has edited it.
 */
const SEAL = /^<!-- Written by Baton from (.+?)\. Checksum (\w+)\. -->$\n?/m;

function editionOf({ id, revision }: Assessment): string {
  return `${id}, revision ${revision}`;
}

function checksumOf(text: string): string {
  return sha256(text.trim()).slice(0, 16);
}

function inspect(checkout: string, name: DocumentName, assessment: Assessment) {
  const path = OWN_PATHS[name];
  const { absolute } = confine(checkout, path);
  const file = readTextIfPresent(absolute, LIMITS.importBytes);
  return { path, absolute, file, state: stateOf(file?.text, assessment) };
}

function stateOf(text: string | undefined, assessment: Assessment): DocumentState['state'] {
  if (!text?.trim()) return 'absent';
  const [, edition, checksum] = SEAL.exec(text) ?? [];
  const isUntouched = checksum === checksumOf(text.replace(SEAL, ''));
  if (edition === editionOf(assessment)) return isUntouched ? 'current' : 'edited';
  return isUntouched ? 'outdated' : 'kept';
}

export async function readDocumentStates(ctx: Context, assessment: Assessment) {
  const checkout = await mainCheckout(ctx.repository);
  const read = (name: DocumentName): DocumentState => {
    try {
      const { path, state } = inspect(checkout, name, assessment);
      return { path, state };
    } catch {
      // Such as a folder or a link out of the worktree; writing the documents will say which.
      return { path: OWN_PATHS[name], state: 'absent' };
    }
  };
  return {
    assessment: read('assessment'),
    gapAnalysis: read('gapAnalysis'),
    techDebt: read('techDebt'),
    enhancementPlan: read('enhancementPlan'),
  };
}

/** In the main checkout, as the last assessor's own worktree may be gone in a moment. */
export async function writeDocuments(ctx: Context, assessment: Assessment, { force = false } = {}) {
  const { renderDocuments } = await import('./render.ts');
  const project = (await ctx.settings()).workspace ?? ctx.repository.name;
  const texts = renderDocuments(assessment, project);
  const checkout = await mainCheckout(ctx.repository);
  const targets = DOCUMENT_NAMES.map((name) => ({ name, ...inspect(checkout, name, assessment) }));
  const outcome = { written: [] as string[], kept: [] as string[] };
  for (const { name, path, absolute, file, state } of targets) {
    const isKept = !force && (state === 'edited' || state === 'kept');
    outcome[isKept ? 'kept' : 'written'].push(path);
    if (isKept) continue;
    const body = maskSecrets(texts[name]);
    const text = `${body}\n\n<!-- Written by Baton from ${editionOf(assessment)}. Checksum ${checksumOf(body)}. -->\n`;
    if (text !== file?.text) writeFileAtomically(absolute, file ? encodeLike(file, text) : text);
  }
  if (outcome.kept.length > 0) {
    const advice = '`baton assess report --force` replaces it.';
    ctx.warn(`Your own text in ${outcome.kept.join(', ')} was left as it is. ${advice}`);
  }
  return outcome;
}
