import { findHandoffs, requireHandoff } from '../../agents/handoffs/api.ts';
import type { Context } from '../../engine/context.ts';
import { defineFeature } from '../../engine/feature.ts';
import { maskedText } from '../../kernel/markdown.ts';
import { OWN_PATHS } from '../../repo/own-files.ts';
import { mayChangeFiles, readIn } from '../journal/api.ts';
import { isKeptByBaton } from './own-sections.ts';
import { statusCheckout } from './place.ts';

/** Baton's markers in the file are the only record that `baton status --write` was run. */
async function keepFresh(ctx: Context, endedPhase?: () => Promise<string | null | undefined>) {
  if (!mayChangeFiles(ctx)) return;
  await ctx.attempt(`Refreshing ${OWN_PATHS.status}`, async () => {
    const root = await statusCheckout(ctx.workspace);
    if (root === undefined || !isKeptByBaton(readIn(root, OWN_PATHS.status) ?? '')) return;
    const { refreshStatus } = await import('./refreshing.ts');
    const phase = (await ctx.settings()).journal.compress_on_phase_change && (await endedPhase?.());
    const { compression } = await refreshStatus(
      ctx,
      root,
      phase ? maskedText(phase, 60) : undefined,
    );
    if (compression) ctx.warn(compression.notice);
  });
}

const refresh = (ctx: Context) => keepFresh(ctx);

export const statusFile = defineFeature({
  operations: {
    write_status_file: async () => (await import('./operations.ts')).writeStatusFile,
    compress_status_file: async () => (await import('./operations.ts')).compressStatusFile,
  },
  effects: {
    'handoff.accepted': (ctx, { data }) =>
      keepFresh(ctx, async () => {
        const { seq } = await requireHandoff(ctx.store, data.handoff_id);
        const [previous] = await findHandoffs(ctx.store, { before: seq }, 1);
        return previous?.phase === data.phase ? undefined : previous?.phase;
      }),
    async 'plan.updated'(ctx, { data }) {
      if (data.previous_phase !== data.phase) await keepFresh(ctx, async () => data.previous_phase);
    },
    'decision.raised': refresh,
    'decision.rose': refresh,
    'decision.resolved': refresh,
    'decision.withdrawn': refresh,
    'rollback.opened': refresh,
    'rollback.started': refresh,
    'rollback.updated': refresh,
    'rollback.ended': refresh,
  },
});
