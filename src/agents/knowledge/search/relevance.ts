import type { Context } from '../../../engine/context.ts';
import { maskForViewer } from '../../../engine/replies.ts';
import { clip, head, oneLine } from '../../../kernel/text.ts';
import { readMemory } from '../memories.ts';
import { excerptOf } from './excerpts.ts';
import { indexFiles } from './file-index.ts';
import { type Hit, rankMemories, withText } from './ranking.ts';
import { patternFor, wordsToFind } from './words.ts';

const MOST_MEMORIES = 3;
const MOST_WORDS = 16;
const EXCERPT_LENGTH = 500;

/** Any task may be worded with these, so they say nothing of its subject. */
const WORDS_OF_ANY_TASK = new Set(
  `add build change create done ensure file fix get handle implement lib make must need new run set
  src step support task update use work write`.split(/\s+/),
);

function subjectWords(text: string): string[] {
  const isTelling = (word: string) => !WORDS_OF_ANY_TASK.has(word) && !/^(\d+|[a-z])$/.test(word);
  return wordsToFind(head(text, 2000)).filter(isTelling).slice(0, MOST_WORDS);
}

/**
 * The first hits that are not difficulty profiles. A profile holds only figures for a planner, yet
 * would rank high for every task of its plan, whose title it has.
 */
async function withoutProfiles(ctx: Context, hits: Hit[], most: number): Promise<Hit[]> {
  const kept: Hit[] = [];
  for (const hit of hits) {
    if (kept.length === most) break;
    if (hit.path === null) continue;
    // The index does not store categories. The file may have gone since it was indexed.
    const memory = await readMemory(ctx, { slug: hit.ref, path: hit.path }).catch(() => undefined);
    if (memory && memory.category !== 'difficulty-profile') kept.push(hit);
  }
  return kept;
}

/**
 * The memories that bear on a piece of work. Something always ranks first, so a memory must also
 * open with a word of the work's title, or with two of its other words.
 */
export async function relevantMemories(ctx: Context, title: string, details: string) {
  const words = subjectWords(`${title}\n${details}`);
  if (words.length === 0) return [];
  await indexFiles(ctx, ['memory']);
  const hits = await rankMemories(ctx, words, 50);
  const contenders = await withoutProfiles(ctx, hits, 2 * MOST_MEMORIES);

  const patterns = words.map(patternFor);
  const inTitle = subjectWords(title).map(patternFor);
  const relevant = (await withText(ctx.store, contenders)).filter(({ ref, title, body }) => {
    const opening = `${ref} ${title} ${head(body, EXCERPT_LENGTH)}`;
    const isMentioned = (pattern: RegExp) => pattern.test(opening);
    return inTitle.some(isMentioned) || patterns.filter(isMentioned).length >= 2;
  });
  return maskForViewer(ctx.caller, relevant.slice(0, MOST_MEMORIES)).map((passage) => {
    const whole = oneLine(passage.body.replace(/^#.*\n/, ''));
    const isShort = whole.length <= EXCERPT_LENGTH;
    const gist = isShort ? whole : excerptOf(passage, patterns, EXCERPT_LENGTH).excerpt;
    return { slug: passage.ref, title: clip(passage.title, 100), gist };
  });
}
