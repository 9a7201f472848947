import type { BranchNotices, MergeAdvice } from '../../delivery/landing/api.ts';
import { shellQuote } from '../../kernel/text.ts';
import { facts, lines, prose, style } from './terminal.ts';

export function noticeLines({ cautions, removals }: BranchNotices): string {
  return lines(...[...cautions, ...removals].map((notice) => style.yellow(prose(notice))));
}

/** A merge is advised only while nothing speaks against it. */
export function reviewAdvice(
  branch: string,
  { cautions, after_merge, merge }: BranchNotices & { merge: MergeAdvice },
): string {
  const name = shellQuote(branch);
  const command = [`git merge ${name}`, after_merge].filter(Boolean).join(' && ');
  const isAdvised = cautions.length === 0;
  const verdict = merge.checked
    ? 'That merge has been checked: it gives the files that passed.'
    : style.yellow(prose(`That merge has not been checked: ${merge.reason}.`));
  return lines(
    facts([
      ['Review', `git log --first-parent --patch HEAD..${name}`],
      ['Merge', isAdvised ? command : null],
    ]),
    isAdvised && verdict,
  );
}
