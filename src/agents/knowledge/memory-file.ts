import * as z from 'zod';
import { isRecord } from '../../kernel/collections.ts';
import { parseYaml } from '../../kernel/documents.ts';
import { clip, oneLine } from '../../kernel/text.ts';

export const memoryView = z.object({
  slug: z.string(),
  title: z.string(),
  category: z.string().nullable(),
  tags: z.array(z.string()),
  created_by_agent: z.string().nullable(),
  path: z.string(),
  content: z.string(),
});
export type Memory = z.output<typeof memoryView>;

/** The first word of a name that follows the conventions, with the form that such a name takes. */
const NAMING_CONVENTIONS: Record<string, string> = {
  pattern: 'pattern-{technology}-{pattern-name}',
  decision: 'decision-{topic}-{date}',
  skill: 'skill-{category}-{name}',
  project: 'project-{name}-status',
};

function conventionOf(slug: string): string | undefined {
  const [prefix = ''] = slug.toLowerCase().split(/s?[-/]/);
  return Object.hasOwn(NAMING_CONVENTIONS, prefix) ? prefix : undefined;
}

const FRONT_MATTER = /^\s*---[ \t]*\n([\s\S]*?)\n---[ \t]*(?:\n|$)/;

/** Reads any Markdown file as a memory. Front matter is optional, and stays text if it is broken. */
export async function parseMemory(text: string, slug: string, path: string): Promise<Memory> {
  const match = FRONT_MATTER.exec(text);
  const parsed = match && (await parseFrontMatter(match[1] ?? '', path));
  const entries = Object.entries(isRecord(parsed) ? parsed : {});
  const fields = Object.fromEntries(entries.map(([key, value]) => [key.toLowerCase(), value]));
  const content = (isRecord(parsed) ? text.slice(match?.[0].length) : text).trim();
  const tags = typeof fields.tags === 'string' ? fields.tags.split(',') : [fields.tags].flat();
  return {
    slug,
    title: textOf(fields.title) ?? headingOf(content) ?? slug,
    category: textOf(fields.category) ?? conventionOf(slug) ?? null,
    tags: tags.flatMap((tag) => textOf(tag) ?? []),
    created_by_agent: textOf(fields.created_by_agent) ?? null,
    path,
    content,
  };
}

/** What Baton wrote is JSON line by line, and is read without the cost of loading a YAML parser. */
async function parseFrontMatter(text: string, path: string): Promise<unknown> {
  try {
    return JSON.parse(`{${text.replace(/^(\w+):/gm, '"$1":').replaceAll('\n', ',')}}`);
  } catch {
    return parseYaml(text, path).catch(() => undefined);
  }
}

function textOf(value: unknown): string | undefined {
  const isText = typeof value === 'string' || typeof value === 'number';
  return (isText && clip(oneLine(String(value)), 200)) || undefined;
}

export function headingOf(content: string): string | undefined {
  return textOf(/^#{1,2}[ \t]+(.+)/m.exec(content.split('```', 1)[0] ?? '')?.[1]);
}

/** JSON is YAML, so each value is written as JSON and nothing in it can end the front matter. */
export function formatMemory({ title, category, tags, created_by_agent, content }: Memory): string {
  const fields = { title, category, tags: tags.length > 0 ? tags : null, created_by_agent };
  const lines = Object.entries(fields).flatMap(([key, value]) =>
    value === null ? [] : `${key}: ${JSON.stringify(value)}`,
  );
  return `---\n${lines.join('\n')}\n---\n\n${content}\n`;
}

/** The conventions are advice: a name that follows none of them is as good as any. */
export function namingAdvice(slug: string): string | undefined {
  if (conventionOf(slug)) return undefined;
  return `Names that sort and search well: ${Object.values(NAMING_CONVENTIONS).join(', ')}.`;
}
