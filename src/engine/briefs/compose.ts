import { LIMITS } from '../../kernel/limits.ts';
import type { Lookup, Reader } from '../../store/sql.ts';
import type { Context } from '../context.ts';
import { BRIEF_TOPICS, type BriefSection, type BriefSubject } from '../feature.ts';
import { layOutBrief } from './layout.ts';

/** Reads in one statement what the features want to know for a brief. Most of that is empty. */
export async function readForBrief(ctx: Context, subject: BriefSubject): Promise<Reader> {
  const reader = await ctx.attempt('Part of the brief', async () => {
    const wanted: Lookup[] = [];
    for (const { lookups } of ctx.workspace.features) {
      if (lookups?.brief) wanted.push(...(await lookups.brief(ctx, subject)));
    }
    return ctx.store.readAhead(wanted);
  });
  return reader ?? ctx.store;
}

/** Asks every feature what the worker should know. A feature that fails costs only its own part. */
export async function composeBrief(
  ctx: Context,
  subject: BriefSubject & { reader?: Reader },
  budget: number = LIMITS.briefTokens,
  topics: readonly BriefSection['topic'][] = BRIEF_TOPICS,
): Promise<string> {
  const reader = subject.reader ?? (await readForBrief(ctx, subject));
  const sections: BriefSection[] = [];
  for (const { briefSections } of ctx.workspace.features) {
    if (!briefSections) continue;
    const found = await ctx.attempt('Part of the brief', () => briefSections(ctx, subject, reader));
    sections.push(...(found ?? []).filter(({ topic }) => topics.includes(topic)));
  }
  sections.sort((a, b) => BRIEF_TOPICS.indexOf(a.topic) - BRIEF_TOPICS.indexOf(b.topic));
  const { task, planId } = subject;
  const about = task?.id ?? (planId && `--plan ${planId}`);
  const command = ['baton brief', about, '--full'].filter(Boolean).join(' ');
  return layOutBrief(sections, budget, `\`${command}\` shows everything.`);
}
