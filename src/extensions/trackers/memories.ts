import { type MemoryDraft, memoryFiles, readMemory } from '../../agents/knowledge/api.ts';
import type { Context } from '../../engine/context.ts';
import { sha256 } from '../../kernel/ids.ts';
import { maskSecrets } from '../../kernel/secrets.ts';
import { slugify } from '../../kernel/text.ts';
import type { ImportFindings } from './findings.ts';
import { asName, storable } from './incoming-tasks.ts';
import type { Source } from './source.ts';

/** The sources' memories that Baton lacks. One that it has is never written over. */
export async function newMemories(ctx: Context, sources: Source[], findings: ImportFindings) {
  const memories = sources.flatMap((source) => source.memories ?? []);
  if (memories.length === 0) return [];
  const files = new Map(memoryFiles(ctx).map((file) => [file.slug, file]));
  const drafts: MemoryDraft[] = [];
  for (const [key, text] of new Map(memories.map((memory) => [memory.key, memory.text]))) {
    const slug = slugFor(key);
    const content = storable(text).trim();
    const file = files.get(slug);
    if (!file) drafts.push({ slug, title: asName(key), content });
    else if ((await readMemory(ctx, file)).content !== maskSecrets(content)) {
      findings.add('KEPT', `memory ${key}`, `differs from ${file.path}, which stands.`);
    }
  }
  return drafts;
}

/** Keys that differ only in what a file name cannot hold still get a file each. */
function slugFor(key: string): string {
  const slug = slugify(key, 50);
  return slug === key ? slug : `${slug || 'memory'}-${sha256(key).slice(0, 6)}`;
}
