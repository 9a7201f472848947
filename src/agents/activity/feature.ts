import { defineFeature } from '../../engine/feature.ts';
import { collectToolUses } from './collecting.ts';

/** What agents do with their own tools, as their clients' hooks report it. */
export const activity = defineFeature({
  operations: {},
  // First of all, so that no lease lapses while proof of its holder's life is waiting.
  async aroundCall(ctx, _call, next) {
    await ctx.attempt("Counting agents' own tools", () => collectToolUses(ctx));
    return next();
  },
  onTick: collectToolUses,
  onDisconnect: collectToolUses,
});
