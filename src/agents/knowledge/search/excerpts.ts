import { clip, oneLine, tail } from '../../../kernel/text.ts';
import type { PassageRow } from '../../../store/schema/knowledge.ts';

const LEAD_IN = 60;

/** The part of a passage that has the most of the words, and the line on which it starts. */
export function excerptOf(
  passage: Pick<PassageRow, 'title' | 'body' | 'line'>,
  patterns: readonly RegExp[],
  length: number,
): { excerpt: string; line: number } {
  const lines = passage.body.split('\n');
  const present = patterns.filter((pattern) => pattern.test(passage.body));
  const worth = lines.map((line) => {
    const isTitle = line.replace(/^#+\s*/, '').trim() === passage.title;
    if (isTitle || line.trim() === '') return -1;
    return present.filter((pattern) => pattern.test(line)).length;
  });
  const best = worth.indexOf(Math.max(...worth));
  if (worth[best] === -1) return { excerpt: '', line: passage.line };

  const text = oneLine(lines.slice(best, best + 8).join('\n'));
  const starts = present.map((pattern) => text.search(pattern)).filter((start) => start >= 0);
  const start = starts.length > 0 ? Math.min(...starts) : 0;
  const isFarIn = start > length - LEAD_IN && (worth[best] ?? 0) > 0;
  const shown = isFarIn ? `…${tail(text, text.length - start + LEAD_IN)}` : text;
  return { excerpt: clip(shown, length), line: passage.line + best };
}
