import type { BranchNotices } from '../../delivery/landing/api.ts';
import { shellQuote } from '../../kernel/text.ts';
import { facts, lines, prose, style } from './terminal.ts';

export function noticeLines({ cautions, removals }: BranchNotices): string {
  return lines(...[...cautions, ...removals].map((notice) => style.yellow(prose(notice))));
}

/** A merge is advised only while nothing speaks against it. */
export function reviewAdvice(branch: string, { cautions, after_merge }: BranchNotices): string {
  const name = shellQuote(branch);
  const merge = [`git merge ${name}`, after_merge].filter(Boolean).join(' && ');
  return facts([
    ['Review', `git log --first-parent --patch HEAD..${name}`],
    ['Merge', cautions.length === 0 ? merge : null],
  ]);
}
