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
export const NAMING_CONVENTIONS: Record<string, string> = {
  pattern: 'pattern-{technology}-{pattern-name}',
  decision: 'decision-{topic}-{date}',
  skill: 'skill-{category}-{name}',
  project: 'project-{name}-status',
};

const FRONT_MATTER = /^\s*---[ \t]*\n([\s\S]*?)\n---[ \t]*(?:\n|$)/;

/** Reads any Markdown file as a memory. Front matter is optional, and stays text if it is broken. */
export async function parseMemory(text: string, slug: string, path: string): Promise<Memory> {
  const match = FRONT_MATTER.exec(text);
  const parsed = match && (await parseYaml(match[1] ?? '', path).catch(() => undefined));
  const entries = Object.entries(isRecord(parsed) ? parsed : {});
  const fields = Object.fromEntries(entries.map(([key, value]) => [key.toLowerCase(), value]));
  const content = (isRecord(parsed) ? text.slice(match?.[0].length) : text).trim();
  const [prefix = ''] = slug.toLowerCase().split(/s?[-/]/);
  const tags = typeof fields.tags === 'string' ? fields.tags.split(',') : [fields.tags].flat();
  return {
    slug,
    title: textOf(fields.title) ?? headingOf(content) ?? slug,
    category:
      textOf(fields.category) ?? (Object.hasOwn(NAMING_CONVENTIONS, prefix) ? prefix : null),
    tags: tags.flatMap((tag) => textOf(tag) ?? []),
    created_by_agent: textOf(fields.created_by_agent) ?? null,
    path,
    content,
  };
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
