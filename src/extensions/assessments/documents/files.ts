import type { Context } from '../../../engine/context.ts';
import { encodeLike } from '../../../kernel/decode.ts';
import { readTextIfPresent, writeFileAtomically } from '../../../kernel/files.ts';
import { LIMITS } from '../../../kernel/limits.ts';
import { maskSecrets } from '../../../kernel/secrets.ts';
import { confine } from '../../../repo/confine.ts';
import { checksumOf, OWN_PATHS, SEAL } from '../../../repo/own-files.ts';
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

function editionOf({ id, revision }: Assessment): string {
  return `${id}, revision ${revision}`;
}

function sealed(document: string, edition: string): string {
  const body = maskSecrets(document);
  return `${body}\n\n<!-- Written by Baton from ${edition}. Checksum ${checksumOf(body)}. -->\n`;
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

/** Starts ASSESSMENT.md with what was measured. It has no result, so it never counts as current. */
export async function writeOpeningDocument(ctx: Context, assessment: Assessment): Promise<void> {
  const { renderOpening } = await import('./report.ts');
  const project = (await ctx.settings()).workspace ?? ctx.repository.name;
  const { absolute, file, state } = inspect(
    await mainCheckout(ctx.repository),
    'assessment',
    assessment,
  );
  if (state !== 'absent' && state !== 'outdated') return;
  const text = sealed(renderOpening(assessment, project), `the start of ${assessment.id}`);
  writeFileAtomically(absolute, file ? encodeLike(file, text) : text);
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
    const text = sealed(texts[name], editionOf(assessment));
    if (text !== file?.text) writeFileAtomically(absolute, file ? encodeLike(file, text) : text);
  }
  if (outcome.kept.length > 0) {
    const advice = '`baton assess report --force` replaces it.';
    ctx.warn(`Your own text in ${outcome.kept.join(', ')} was left as it is. ${advice}`);
  }
  return outcome;
}
