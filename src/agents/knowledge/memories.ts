import { existsSync, rmSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import type { Context } from '../../engine/context.ts';
import { unique } from '../../kernel/collections.ts';
import { encodeLike } from '../../kernel/decode.ts';
import { invalidArgument, missing, refused } from '../../kernel/errors.ts';
import { readTextFile, readTextIfPresent, writeFileAtomically } from '../../kernel/files.ts';
import { sha256 } from '../../kernel/ids.ts';
import { maskSecrets } from '../../kernel/secrets.ts';
import { clip, didYouMean, oneLine, slugify } from '../../kernel/text.ts';
import { confine } from '../../repo/confine.ts';
import { OWN_PATHS } from '../../repo/own-files.ts';
import { knowledgeRoot, type MarkdownFile, markdownFilesIn } from './files.ts';
import { formatMemory, headingOf, type Memory, parseMemory } from './memory-file.ts';

/** Read in place and never written. Where both folders have a slug, Baton's own is the memory. */
const SERENA_MEMORIES = '.serena/memories/';
const FOLDERS = [SERENA_MEMORIES, OWN_PATHS.memories];

const SLUG = /^[\p{L}\p{N}][\p{L}\p{M}\p{N}._-]*$/u;
const LONGEST_SLUG_BYTES = 200;

export interface MemoryFile extends MarkdownFile {
  slug: string;
}

function memoryFilesIn(root: string): MemoryFile[] {
  return FOLDERS.flatMap((folder) =>
    markdownFilesIn(root, folder).map((file) => ({
      ...file,
      slug: file.path.slice(folder.length, -'.md'.length),
    })),
  );
}

function mainCheckout(ctx: Context): string {
  const { commonDir } = ctx.repository;
  return basename(commonDir) === '.git' ? dirname(commonDir) : knowledgeRoot(ctx);
}

export function hasMemoryFolder(ctx: Context): boolean {
  const roots = unique([knowledgeRoot(ctx), mainCheckout(ctx)]);
  return roots.some((root) => FOLDERS.some((folder) => existsSync(`${root}/${folder}`)));
}

/** A linked worktree also has the main checkout's, so that a memory helps before it is merged. */
export function memoryFiles(ctx: Context): MemoryFile[] {
  const [root, main] = [knowledgeRoot(ctx), mainCheckout(ctx)];
  const inherited = (main === root ? [] : memoryFilesIn(main)).map((file) => ({
    ...file,
    path: join(main, file.path),
  }));
  const bySlug = new Map([...inherited, ...memoryFilesIn(root)].map((file) => [file.slug, file]));
  return [...bySlug.values()].sort((a, b) => (a.slug < b.slug ? -1 : 1));
}

export async function readMemory(
  ctx: Context,
  { slug, path }: Pick<MemoryFile, 'slug' | 'path'>,
): Promise<Memory> {
  return parseMemory(readTextFile(resolve(knowledgeRoot(ctx), path)).text, slug, path);
}

/** A slug is only ever compared with those on disk, so it cannot lead anywhere else. */
export function requireMemoryFile(ctx: Context, slug: string): MemoryFile {
  const files = memoryFiles(ctx);
  const file = files.find((one) => one.slug === slug || `${one.slug}.md` === slug);
  if (file) return file;
  const slugs = files.map((one) => one.slug);
  const advice = didYouMean(slug, slugs) || ' Find it with search or knowledge_list.';
  throw missing('MEMORY_NOT_FOUND', `slug: there is no memory "${slug}".${advice}`, {
    field: 'slug',
  });
}

export interface MemoryDraft {
  /** Default: made from the title. */
  slug?: string | undefined;
  /** Default: the content's first heading or line. */
  title?: string | undefined;
  content: string;
  category?: string | undefined;
  tags?: string[] | undefined;
  created_by_agent?: string | undefined;
}

/** Writes a memory. Replacing one keeps whatever of its title, category and tags is not given. */
export async function storeMemory(ctx: Context, draft: MemoryDraft) {
  const root = knowledgeRoot(ctx);
  const content = masked(ctx, draft.content).replace(/\r\n?/g, '\n').trim();
  const given = draft.title === undefined ? undefined : oneLine(masked(ctx, draft.title));
  const title = given ?? headingOf(content) ?? clip(oneLine(content.split('\n', 1)[0] ?? ''), 80);
  const slug =
    draft.slug === undefined ? await unusedSlug(ctx, title, content) : checked(draft.slug);
  const path = `${OWN_PATHS.memories}${slug}.md`;
  const { absolute } = confine(root, path);
  const existing = readTextIfPresent(absolute);
  const earlier = existing && (await parseMemory(existing.text, slug, path));
  const text = formatMemory({
    slug,
    path,
    content,
    title: given ?? earlier?.title ?? title,
    category:
      draft.category === undefined ? (earlier?.category ?? null) : masked(ctx, draft.category),
    tags: draft.tags?.map((tag) => masked(ctx, tag)) ?? earlier?.tags ?? [],
    created_by_agent: earlier?.created_by_agent ?? draft.created_by_agent ?? null,
  });
  if (text !== existing?.text)
    writeFileAtomically(absolute, existing ? encodeLike(existing, text) : text);
  return { slug, path, created: existing === undefined };
}

function masked(ctx: Context, text: string): string {
  const safe = maskSecrets(text);
  if (safe !== text) ctx.warn('What looked like a credential was masked, as memories go into git.');
  return safe;
}

function checked(given: string): string {
  const slug = given.replace(/\.md$/i, '');
  if (SLUG.test(slug) && !slug.includes('..') && Buffer.byteLength(slug) <= LONGEST_SLUG_BYTES)
    return slug;
  throw invalidArgument(
    'slug',
    `is a name, not a path: use up to ${LONGEST_SLUG_BYTES} letters, digits and . _ -, as in "pattern-react-forms".`,
  );
}

/** Only a slug that the caller gave may replace a memory. */
async function unusedSlug(ctx: Context, title: string, content: string): Promise<string> {
  const slug = slugify(title, 60) || 'memory';
  const namesake = memoryFiles(ctx).find((file) => file.slug === slug);
  if (!namesake || (await readMemory(ctx, namesake)).content === content) return slug;
  return `${slug}-${sha256(content).slice(0, 6)}`;
}

export function deleteMemory(ctx: Context, given: string) {
  const { slug, path } = requireMemoryFile(ctx, given);
  if (!path.startsWith(OWN_PATHS.memories)) {
    const owner = path.startsWith(SERENA_MEMORIES) ? "Serena's" : "the main checkout's";
    const message = `${path} is ${owner}, and is only read from here. Delete the file itself.`;
    throw refused('MEMORY_READ_ONLY', message, { path });
  }
  rmSync(join(knowledgeRoot(ctx), path));
  const namesake = memoryFiles(ctx).find((file) => file.slug === slug);
  if (namesake) ctx.warn(`${namesake.path} has the same slug, and takes its place.`);
  return { slug, path };
}
