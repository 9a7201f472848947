import { basename, dirname, join } from 'node:path';
import type { OwnCheckout } from '../../core/checks/api.ts';
import type { Context } from '../../engine/context.ts';
import { MINUTE } from '../../kernel/clock.ts';
import { withScratchFolder } from '../../kernel/files.ts';
import { runCommand } from '../../repo/commands.ts';
import { splitEntries } from '../../repo/git.ts';
import { filesWithConflictMarkers } from './merging.ts';

const TIMEOUT = 10 * MINUTE;

interface Resolver {
  /** Runs in the lockfile's folder, with no install scripts. */
  command: string;
  /** The name of the files from which the tool learns what the work needs. */
  manifest: string;
  /** It merges both sides of a conflict. Any other tool starts from the branch's lockfile. */
  readsMarkers?: boolean;
}

const JAVASCRIPT = { manifest: 'package.json', readsMarkers: true };

const npm: Resolver = {
  ...JAVASCRIPT,
  command: 'npm install --package-lock-only --ignore-scripts --no-audit --no-fund',
};

const RESOLVERS = new Map<string, Resolver>([
  ['package-lock.json', npm],
  ['npm-shrinkwrap.json', npm],
  [
    'pnpm-lock.yaml',
    {
      ...JAVASCRIPT,
      command: 'pnpm install --lockfile-only --no-frozen-lockfile --ignore-scripts',
    },
  ],
  [
    'yarn.lock',
    {
      ...JAVASCRIPT,
      // Yarn 1 cannot write a lockfile without installing, so it installs out of the way.
      command: `if grep -q '^__metadata:' yarn.lock
        then yarn install --mode=update-lockfile --no-immutable
        else yarn install --ignore-scripts --non-interactive --modules-folder "$BATON_SCRATCH/node_modules"
        fi`,
    },
  ],
  ['Cargo.lock', { command: 'cargo update --workspace', manifest: 'Cargo.toml' }],
  ['go.sum', { command: 'go mod tidy', manifest: 'go.mod' }],
  ['uv.lock', { command: 'uv lock', manifest: 'pyproject.toml' }],
]);

/**
 * Finishes a merge whose only conflicts are in lockfiles, by having their own tools write them again.
 * Returns false if it cannot, and then the checkout is good only for discarding.
 */
export async function regenerateLockfiles(
  ctx: Context,
  checkout: OwnCheckout,
  conflicts: readonly string[],
): Promise<boolean> {
  const lockfiles = conflicts.flatMap((path) => {
    const resolver = RESOLVERS.get(basename(path));
    return resolver ? { path, resolver } : [];
  });
  if (lockfiles.length < conflicts.length) return false;
  for (const { path, resolver } of lockfiles) {
    if (!(await regenerate(ctx, checkout, path, resolver))) return false;
  }
  if (filesWithConflictMarkers(checkout.path, conflicts).length > 0) return false;
  // Only the lockfiles are taken: a tool may also have tidied a manifest, which nobody asked for.
  await checkout.git(['--literal-pathspecs', 'add', '--', ...conflicts]);
  await checkout.git(['commit', '--quiet', '--no-edit']);
  return true;
}

async function regenerate(
  ctx: Context,
  checkout: OwnCheckout,
  path: string,
  { command, manifest, readsMarkers }: Resolver,
): Promise<boolean> {
  const stages = await checkout.git(['--literal-pathspecs', 'ls-files', '--unmerged', '--', path]);
  // One side has deleted the file, perhaps to change to another tool.
  if (!stages.includes(' 2\t') || !stages.includes(' 3\t')) return false;
  // Git writes no markers into a file that `.gitattributes` calls binary.
  if (!readsMarkers || filesWithConflictMarkers(checkout.path, [path]).length === 0) {
    // Work that only upgraded locked versions would be lost without a trace.
    if (!(await changesManifest(checkout, dirname(path), manifest))) return false;
    await checkout.git(['--literal-pathspecs', 'checkout', '--ours', '--', path]);
  }
  const { check_wrapper } = await ctx.settings();
  const { exitCode } = await withScratchFolder('lockfile', (scratch) =>
    runCommand({
      command,
      wrapper: check_wrapper,
      folder: join(checkout.path, dirname(path)),
      env: { BATON_SCRATCH: scratch, BATON_WORKTREE: checkout.path, BATON_DB: undefined },
      timeout: TIMEOUT,
      signal: ctx.signal,
    }),
  );
  ctx.signal.throwIfAborted();
  return exitCode === 0;
}

async function changesManifest(checkout: OwnCheckout, folder: string, manifest: string) {
  const diff = [
    '--literal-pathspecs',
    'diff',
    '--cached',
    '--name-only',
    '-z',
    'HEAD',
    '--',
    folder,
  ];
  return splitEntries(await checkout.git(diff)).some((path) => basename(path) === manifest);
}
