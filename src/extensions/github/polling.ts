import type { Context } from '../../engine/context.ts';
import { pause, SECOND } from '../../kernel/clock.ts';
import { plural } from '../../kernel/text.ts';
import { watchedPullRequests } from './pulls/records.ts';

/** Says one thing that has happened. */
type Tell = (message: string) => void;

/** Follows pull requests and issues until the signal aborts. A failure stops no local work. */
export async function keepPolling(ctx: Context, tell: Tell, signal = ctx.signal): Promise<void> {
  let lastWarnings: string[] = [];
  while (!signal.aborted) {
    // Every call reports settings that cannot be read, so nothing is said of them here.
    const settings = await ctx.settings().catch(() => undefined);
    const warnings = settings && (await pollQuietly(ctx, tell));
    // An outage fails every poll, and is worth one line.
    for (const message of warnings ?? []) {
      if (!lastWarnings.includes(message) && !signal.aborted) ctx.warn(message);
    }
    lastWarnings = warnings ?? lastWarnings;
    await pause((settings?.github.poll_seconds ?? 60) * SECOND, signal);
  }
}

/** Returns the poll's warnings, or undefined if there was no poll. */
function pollQuietly(ctx: Context, tell: Tell): Promise<string[] | undefined> {
  return ctx.asBaton(async (own) => {
    const warnings: string[] = [];
    own.warn = (message) => void warnings.push(message);
    const hasPolled = await own.attempt('Polling GitHub', () => poll(own, tell));
    return hasPolled === false ? undefined : warnings;
  });
}

/** False if there is nothing to follow, or it is not this process's turn. */
async function poll(ctx: Context, tell: Tell): Promise<boolean> {
  const { settings, source } = await ctx.workspace.settingsInForce();
  // An agent could write a file that is not committed, so only a committed one lets Baton post unasked.
  const isCommitted = source === 'committed';
  const label = isCommitted ? settings.github.issue_label : undefined;
  const watched = await watchedPullRequests(ctx.store, await ctx.store.now());
  if (watched.length === 0 && label === undefined) return false;

  const { pollingTurn } = await import('./turns.ts');
  return pollingTurn(ctx, settings.github.poll_seconds * SECOND, async (github) => {
    const { pollPullRequests } = await import('./pulls/sync.ts');
    await ctx.attempt('Following pull requests', () =>
      pollPullRequests(ctx, github, isCommitted && settings.github.auto_push, tell),
    );
    if (label === undefined) return;
    const { syncLabelled } = await import('./issues/sync.ts');
    const { created } = await syncLabelled(ctx, github, label);
    if (created > 0) tell(`${plural(created, 'issue')} came in from GitHub.`);
  });
}

/** What `baton pr` does, if the committed settings ask for it. A failure is only a warning. */
export async function pushAfterRun(ctx: Context, branch: string, planId: string | undefined) {
  const { settings, source } = await ctx.workspace.settingsInForce();
  if (!settings.github.auto_push) return undefined;
  if (source !== 'committed') {
    ctx.warn('github.auto_push counts only once baton.yaml is committed. Run `baton pr`.');
    return undefined;
  }
  const { syncOnRequest } = await import('./pulls/sync.ts');
  const request = { branch, plan_id: planId, draft: false, dry_run: false };
  return ctx.attempt('Opening the pull request', () => syncOnRequest(ctx, request));
}
