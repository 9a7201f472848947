import * as z from 'zod';
import type { Context } from './context.ts';

/** For calls that pass work on. The handoff validator judges it, and reports better than we could. */
export const attachedHandoff = z.unknown().optional().meta({
  type: 'object',
  additionalProperties: {},
  description: 'A handoff to validate and record with this.',
  unlisted: true,
});

export function withAttachedHandoff<Result>(
  ctx: Context,
  handoff: unknown,
  links: { taskId?: string },
  work: () => Promise<Result>,
): Promise<Result> {
  if (handoff === undefined) return work();
  return ctx.workspace.wiring.withHandoff(ctx, handoff, links, work);
}
