import { requirePlan } from '../../core/tasks/api.ts';
import type { Context } from '../../engine/context.ts';
import type { BriefSection, BriefSubject } from '../../engine/feature.ts';
import { plural } from '../../kernel/text.ts';
import { fromJson } from '../../store/json.ts';
import { hasMemoryFolder, memoryFiles } from './memories.ts';

const HOW_TO_READ = '`baton memory show SLUG`, or memory_context knowledge_get';

/** The memories that bear on the task or the plan. With neither, only that there are some. */
export async function memorySections(ctx: Context, subject: BriefSubject): Promise<BriefSection[]> {
  if (!hasMemoryFolder(ctx)) return [];
  const work = await describeWork(ctx, subject);
  const lines = work ? await relevantLines(ctx, work) : countLines(ctx);
  if (lines.length === 0) return [];
  return [{ topic: 'memories', title: 'Memories', body: lines.join('\n'), source: HOW_TO_READ }];
}

async function describeWork(ctx: Context, { task, planId }: BriefSubject) {
  if (!task) return planId ? requirePlan(ctx.store, planId) : undefined;
  const { title, description, labels, scope } = task;
  return { title, description: [...fromJson(labels), ...fromJson(scope), description].join(' ') };
}

async function relevantLines(ctx: Context, work: { title: string; description: string }) {
  const { relevantMemories } = await import('./search/relevance.ts');
  return (await relevantMemories(ctx, work.title, work.description)).map(
    ({ slug, title, gist }) => {
      const repeatsTitle = title === slug || gist.startsWith(title.replace(/…$/, ''));
      return `- ${slug}: ${repeatsTitle ? gist : `${title}. ${gist}`}`;
    },
  );
}

function countLines(ctx: Context): string[] {
  const { length } = memoryFiles(ctx);
  const advice = 'Look with `baton search WORDS`, or memory_context search.';
  return length === 0
    ? []
    : [`This project has ${plural(length, 'memory', 'memories')}. ${advice}`];
}
