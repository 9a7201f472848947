import * as z from 'zod';
import type { Context } from '../../engine/context.ts';

/** For calls that pass work on. The handoff validator judges it, and reports better than we could. */
export const attachedHandoff = z.unknown().optional().meta({
  type: 'object',
  additionalProperties: {},
  description: 'A handoff to validate and record with this.',
  unlisted: true,
});

export async function withAttachedHandoff<Result>(
  ctx: Context,
  handoff: unknown,
  links: { taskId?: string },
  work: () => Promise<Result>,
): Promise<Result> {
  if (handoff === undefined) return work();
  const { withHandoff } = await import('../handoffs/accepting.ts');
  return withHandoff(ctx, handoff, links, work);
}
