import type { Context } from '../../engine/context.ts';
import type { Judgement } from '../../engine/feature.ts';
import { unique } from '../../kernel/collections.ts';
import { plural } from '../../kernel/text.ts';
import { reviewersFor } from './policy.ts';

/** Holds work for the reviewers that the settings ask for. What proof holds is for a person. */
export async function holdIfAsked(ctx: Context, { proof, hold }: Judgement): Promise<Judgement> {
  const flags = proof?.flags.length ?? 0;
  const asked = reviewersFor(await ctx.settings(), flags > 0);
  if (hold !== undefined) return { reviewers: unique([...asked, 'person' as const]) };
  if (asked.length === 0) return {};
  const reason = flags > 0 ? `Proof raised ${plural(flags, 'flag')}.` : 'All work is reviewed.';
  return { hold: reason, reviewers: asked };
}
