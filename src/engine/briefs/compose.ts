import { LIMITS } from '../../kernel/limits.ts';
import type { Context } from '../context.ts';
import { BRIEF_TOPICS, type BriefSection, type BriefSubject } from '../feature.ts';
import { layOutBrief } from './layout.ts';

/** Asks every feature what the worker should know. A feature that fails costs only its own part. */
export async function composeBrief(
  ctx: Context,
  subject: BriefSubject,
  budget: number = LIMITS.briefTokens,
  topics: readonly BriefSection['topic'][] = BRIEF_TOPICS,
): Promise<string> {
  const sections: BriefSection[] = [];
  for (const { briefSections } of ctx.workspace.features) {
    if (!briefSections) continue;
    const found = await ctx.attempt('Part of the brief', () => briefSections(ctx, subject));
    sections.push(...(found ?? []).filter(({ topic }) => topics.includes(topic)));
  }
  sections.sort((a, b) => BRIEF_TOPICS.indexOf(a.topic) - BRIEF_TOPICS.indexOf(b.topic));
  const { task, planId } = subject;
  const about = task?.id ?? (planId && `--plan ${planId}`);
  const command = ['baton brief', about, '--full'].filter(Boolean).join(' ');
  return layOutBrief(sections, budget, `\`${command}\` shows everything.`);
}
