import type { Context } from '../../../engine/context.ts';
import type { Listing } from '../../../engine/paging.ts';
import { maskForViewer } from '../../../engine/replies.ts';
import { invalidArgument } from '../../../kernel/errors.ts';
import { FILE_KINDS, RECORD_KINDS, type SearchKind } from '../../../store/schema/knowledge.ts';
import { describeMatchesElsewhere } from './elsewhere.ts';
import { excerptOf } from './excerpts.ts';
import { indexFiles } from './file-index.ts';
import { withNamedFirst } from './naming.ts';
import { rank, withText } from './ranking.ts';
import { indexRecords } from './record-index.ts';
import { patternFor, wordsToFind } from './words.ts';

const MOST_WORDS = 24;
const EXCERPT_LENGTH = 240;

type Passage = Awaited<ReturnType<typeof withText>>[number];

/** Brings the index up to date and ranks it. A passage's text is read only when its page is. */
export async function searchFor(ctx: Context, query: string, kinds: SearchKind[] | undefined) {
  const given = wordsToFind(query);
  if (given.length === 0) throw invalidArgument('query', 'has no letters or digits to look for.');
  if (given.length > MOST_WORDS) ctx.warn(`Only the first ${MOST_WORDS} words were looked for.`);
  const words = given.slice(0, MOST_WORDS);

  const isWanted = (kind: SearchKind) => kinds?.includes(kind) ?? true;
  await ctx.attempt('Updating the search index', async () => {
    await indexRecords(ctx, RECORD_KINDS.filter(isWanted));
    await indexFiles(ctx, FILE_KINDS.filter(isWanted));
  });

  const { hits: ranked, isPartial } = await rank(ctx, words, kinds);
  const hits = await withNamedFirst(ctx.store, query, kinds, ranked);
  const skipped = await ctx.attempt('Looking in other checkouts', () =>
    describeMatchesElsewhere(ctx, words, kinds),
  );
  if (skipped) ctx.warn(skipped);
  const patterns = words.map(patternFor);
  const passages: Listing<Passage> = {
    count: async () => hits.length,
    read: ([skipped = 0], limit) => withText(ctx.store, hits.slice(skipped, skipped + limit)),
  };
  const view = (passage: Passage) => {
    const { kind, ref, title, path } = passage;
    const { excerpt, line } = excerptOf(
      maskForViewer(ctx.caller, passage),
      patterns,
      EXCERPT_LENGTH,
    );
    return { kind, id: ref, title, excerpt, path, line: path === null ? null : line };
  };
  return { passages, view, isPartial };
}
