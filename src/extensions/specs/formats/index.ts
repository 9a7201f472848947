import { distance } from 'fastest-levenshtein';
import { unique } from '../../../kernel/collections.ts';
import { BatonError, invalidArgument, missing } from '../../../kernel/errors.ts';
import { SPEC_TYPES, type SpecType } from '../../../store/schema/specs.ts';
import { brokenSpec, type ReadFile, type SpecDocument, type SpecPart } from './document.ts';

/** One version of a spec, which need not be stored. */
export interface SpecSource {
  type: SpecType;
  path: string;
  read: ReadFile;
}

/** Each parser is slow to load, so none is until a spec of its type is opened. */
export const OPENERS = {
  openapi: async ({ path, read }) => (await import('./openapi.ts')).openOpenApi(path, read),
  json_schema: async ({ path, read }) =>
    (await import('./json-schema.ts')).openJsonSchema(path, read),
  prisma: async ({ path, read }) => (await import('./prisma.ts')).openPrisma(path, read),
  zod: async ({ path, read }) => (await import('./zod.ts')).openZod(path, read),
  markdown: async ({ path, read }) => (await import('./markdown.ts')).openMarkdown(path, read),
} satisfies Record<SpecType, (source: SpecSource) => Promise<SpecDocument>>;

export async function openSpec(source: SpecSource): Promise<SpecDocument> {
  try {
    return await OPENERS[source.type](source);
  } catch (error) {
    // The call was right and the file is wrong, which is a "no" rather than a usage error.
    if (!(error instanceof BatonError) || error.code !== 'SYNTAX_ERROR') throw error;
    const { message, details } = error;
    throw Object.assign(brokenSpec({ file: source.path, ...details }, ''), { message });
  }
}

export function guessType(path: string, text: string): SpecType {
  if (/\.prisma$/i.test(path)) return 'prisma';
  if (/\.(md|markdown|mdx)$/i.test(path)) return 'markdown';
  if (/\.[cm]?[jt]sx?$/i.test(path)) return 'zod';
  if (/(^|[{,]\s*)["']?(openapi|swagger)["']?\s*:\s*["']?\d/m.test(text)) return 'openapi';
  if (/["']?(\$schema|\$defs|properties|type)["']?\s*:/.test(text)) return 'json_schema';
  throw invalidArgument(
    'spec_type',
    `cannot be told from ${path}. Give one of ${SPEC_TYPES.join(', ')}.`,
  );
}

export function requirePart(document: SpecDocument, path: string, specName: string): SpecPart {
  const part = document.find(path);
  if (part) return part;
  const suggestions = nearestPaths(document, path);
  const advice =
    suggestions.length > 0
      ? `Did you mean ${suggestions.map((near) => `"${near}"`).join(' or ')}? `
      : '';
  const message = `${specName} has nothing at "${path}". ${advice}With no path, get_spec gives its outline.`;
  throw missing('SPEC_PATH_NOT_FOUND', message, { suggestions });
}

/** From the outline, and from beside the last step of the path that does exist. */
function nearestPaths(document: SpecDocument, path: string): string[] {
  const steps = path.slice(0, 500).split('.');
  const ancestors = steps.map((_step, index) => steps.slice(0, -index - 1).join('.'));
  const parent = ancestors
    .filter(Boolean)
    .map((ancestor) => document.find(ancestor))
    .find(Boolean);
  const wanted = steps.join('.').toLowerCase();
  return unique([...document.outline, ...(parent?.children ?? [])])
    .map((candidate) => ({ candidate, gap: distance(wanted, candidate.toLowerCase()) }))
    .filter(
      ({ candidate, gap }) => gap <= wanted.length / 2 || candidate.toLowerCase().includes(wanted),
    )
    .sort((a, b) => a.gap - b.gap)
    .slice(0, 3)
    .map(({ candidate }) => candidate);
}
