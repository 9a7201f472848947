import { existsSync } from 'node:fs';
import { basename, join } from 'node:path';
import { handoffsForBrief } from '../../../agents/handoffs/api.ts';
import type { Context } from '../../../engine/context.ts';
import type { BriefSection, BriefSubject } from '../../../engine/feature.ts';
import { printable } from '../../../kernel/text.ts';
import { cutToTokens } from '../../../kernel/tokens.ts';
import { OWN_PATHS } from '../../../repo/own-files.ts';
import { currentBranch } from '../../../repo/repository.ts';
import { fromJson } from '../../../store/json.ts';
import type { Reader } from '../../../store/sql.ts';
import { BUDGETS } from '../enforcement/budget.ts';
import { markdownIn, readIn } from '../files.ts';
import { fileNameOf, folderOf } from './folder.ts';

/** The handoffs on the reader's branch, newest first. A claim knows its branch, and runs no git. */
export async function branchBriefSections(ctx: Context, subject: BriefSubject, reader: Reader) {
  const { claim } = subject;
  const root = claim && ctx.worktree !== null ? claim.worktree : ctx.worktree;
  if (root === null || !existsSync(join(root, OWN_PATHS.branchHandoffs))) return [];
  const branch = (claim && fromJson(claim.baseline)?.branch) ?? (await currentBranch(root));
  const paths = branch ? markdownIn(root, folderOf(branch)) : [];
  if (!branch || paths.length === 0) return [];

  const given = (await handoffsForBrief(ctx, subject, reader)).map(fileNameOf);
  const texts = paths
    .filter((path) => !given.includes(basename(path)))
    .reverse()
    .map((path) => printable(readIn(root, path) ?? '').trim())
    // As a quotation, a file cannot pass for another section of the brief.
    .map((text) =>
      text
        .replace(/^# (.*)/, '**$1**')
        .replace(/\n+/g, '\n')
        .replace(/^/gm, '> '),
    );
  if (texts.length === 0) return [];
  const section: BriefSection = {
    topic: 'notes',
    title: `Handoffs on ${branch}, newest first`,
    body: cutToTokens(texts.join('\n\n'), BUDGETS.branch),
    source: `the files in ${folderOf(branch)}`,
  };
  return [section];
}
