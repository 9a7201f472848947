import { head, tail } from './text.ts';

const CJK = /[\p{Script=Han}\p{Script=Hiragana}\p{Script=Katakana}\p{Script=Hangul}ー]/gu;
const SURROGATE_PAIR = /[\ud800-\udbff][\udc00-\udfff]/g;

/** Characters ÷ 4, rounded up; a Chinese, Japanese or Korean character counts as one token. */
export function countTokens(text: string): number {
  const characters = text.length - (text.match(SURROGATE_PAIR)?.length ?? 0);
  const wide = text.match(CJK)?.length ?? 0;
  return wide + Math.ceil((characters - wide) / 4);
}

/** The longest start (or end) of the text that fits the budget, in whole characters. */
export function cutToTokens(text: string, budget: number, keep: 'start' | 'end' = 'start'): string {
  const cut = keep === 'start' ? head : tail;
  let fits = 0;
  // A token is at most four characters of two code units each.
  let tooLong = Math.min(text.length, Math.max(0, budget) * 8) + 1;
  while (tooLong - fits > 1) {
    const middle = Math.floor((fits + tooLong) / 2);
    if (countTokens(cut(text, middle)) <= budget) fits = middle;
    else tooLong = middle;
  }
  return cut(text, fits);
}
