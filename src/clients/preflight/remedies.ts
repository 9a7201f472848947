import { existsSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import type { Context } from '../../engine/context.ts';
import { SETTINGS_FILE, type Settings } from '../../kernel/settings/index.ts';
import { listSome, shellQuote } from '../../kernel/text.ts';
import { git, splitEntries } from '../../repo/git.ts';
import { readWorktreeState } from '../../repo/worktree-state.ts';
import { settingLine } from '../setup/advised-settings.ts';
import { detectSettings } from '../toolchains/detection.ts';
import type { StrayImport } from './other-checkouts.ts';

/** These name the checkout that they were made in, so they are installed and never copied. */
const INSTALLED = /(^|\/)(node_modules|\.?venv|\.pnp\.[cm]?js|\.yarn)(\/|$)/;
const CACHE = /(^|\/)(__pycache__|\.\w+_cache|\.DS_Store|\.idea|\.baton)$|\.(egg-info|log|pyc)$/;

/** For a check that passes only in the user's checkout. `clues` is its command and its output. */
export async function remedyForMissingFiles(ctx: Context, worktree: string, clues: string) {
  const { worktrees } = await ctx.settings();
  const { ignored, uncommitted } = await usersOwnFiles(ctx, worktree);
  const installed = ignored.filter((path) => INSTALLED.test(path));
  const others = ignored.filter((path) => !installed.includes(path) && !CACHE.test(path));
  const setup = installed.length > 0 ? await furtherSetup(ctx) : undefined;
  const named = { others: namedIn(clues, others), uncommitted: namedIn(clues, uncommitted) };
  // With no clue to go by, everything that the worktree lacks is a suspect.
  const hasClue = setup !== undefined || named.others.length + named.uncommitted.length > 0;
  const copy = hasClue ? named.others : [...others, ...installed];
  const lacking = setup === undefined ? copy : [...installed, ...copy];
  const advice = [
    commitAdvice(hasClue ? named.uncommitted : uncommitted),
    lacking.length > 0 &&
      `A worktree lacks ${listSome(lacking)}, which git ignores. ` +
        putAdvice({
          ...worktrees,
          setup: setup ?? worktrees.setup,
          copy: [...worktrees.copy, ...copy],
        }),
  ].filter(Boolean);
  if (advice.length > 0) return advice.join(' ');
  const link = 'ln -sfn "$BATON_MAIN_CHECKOUT/../NAME" ../NAME';
  return (
    'It needs something outside the repository, such as a folder beside it. ' +
    putAdvice({ ...worktrees, setup: [worktrees.setup, link].filter(Boolean).join(' && ') })
  );
}

/** The line to add if no set-up is configured, and the manifests call for one. */
export async function remedyForAbsentSetup(ctx: Context): Promise<string | undefined> {
  const { worktrees } = await ctx.settings();
  const setup = worktrees.setup === undefined ? await furtherSetup(ctx) : undefined;
  return setup && putAdvice({ ...worktrees, setup });
}

export async function remedyForSetup(ctx: Context, worktree: string, clues: string) {
  const { worktrees } = await ctx.settings();
  const { ignored, uncommitted } = await usersOwnFiles(ctx, worktree);
  const wanted = ignored.filter((path) => !INSTALLED.test(path) && !CACHE.test(path));
  const copy = namedIn(clues, wanted);
  const commit = commitAdvice(namedIn(clues, uncommitted));
  if (commit) return commit;
  if (copy.length > 0) return putAdvice({ ...worktrees, copy: [...worktrees.copy, ...copy] });
  const { setup } = await detectSettings(ctx.repository.root);
  if (setup === undefined || setup === worktrees.setup) {
    return `Mend that, or change worktrees.setup in ${SETTINGS_FILE} and commit it.`;
  }
  return `Mend that, or use the usual set-up. ${putAdvice({ ...worktrees, setup })}`;
}

export async function remedyForStrayImport(ctx: Context, { language, source }: StrayImport) {
  const { worktrees } = await ctx.settings();
  const { setup } = await detectSettings(ctx.repository.root);
  const copy = worktrees.copy.filter((path) => !INSTALLED.test(path));
  const isNew =
    setup !== undefined && (setup !== worktrees.setup || copy.length < worktrees.copy.length);
  const install =
    isNew &&
    `Give each worktree an install of its own. ${putAdvice({ ...worktrees, setup, copy })}`;
  if (language === 'javascript') {
    return (
      install ||
      `Make worktrees.setup in ${SETTINGS_FILE} install the packages, and not link to yours.`
    );
  }
  const path = `PYTHONPATH=${shellQuote(importRoot(ctx.repository.root, source))}`;
  const prefix = `start each Python check in ${SETTINGS_FILE} with \`${path}\``;
  return install
    ? `Either ${prefix}, or: ${install}`
    : `To put the worktree's code first, ${prefix}.`;
}

/** The folder from which a module is imported: the nearest one that is no package. */
function importRoot(root: string, source: string): string {
  const isInside = source.endsWith('.py') || existsSync(join(root, source, '__init__.py'));
  return isInside && source !== '.' ? importRoot(root, dirname(source)) : source;
}

/** What the user's checkout has and the worktree has not. */
async function usersOwnFiles({ repository: { root } }: Context, worktree: string) {
  const listing = ['ls-files', '-z', '--others', '--ignored', '--exclude-standard', '--directory'];
  const entries = splitEntries(await git(root, listing)).map((path) => path.replace(/\/$/, ''));
  // A tool may have made an empty environment there while it failed.
  const ignored = entries.filter(
    (path) => INSTALLED.test(path) || !existsSync(join(worktree, path)),
  );
  return { ignored, uncommitted: Object.keys((await readWorktreeState(root)).dirty) };
}

/** The set-up that the manifests suggest, after the configured one, unless that has it already. */
async function furtherSetup(ctx: Context): Promise<string | undefined> {
  const configured = (await ctx.settings()).worktrees.setup;
  const { setup } = await detectSettings(ctx.repository.root);
  if (setup === undefined || configured?.includes(setup)) return undefined;
  return configured === undefined ? setup : `${setup} && ${configured}`;
}

function namedIn(clues: string, paths: string[]): string[] {
  const words = new Set(clues.split(/[^\w.@-]+/).map((word) => word.replace(/\.$/, '')));
  return paths.filter((path) => words.has(basename(path)));
}

function commitAdvice(paths: string[]): string | false {
  return paths.length > 0 && `A worktree has only what is committed, so commit ${listSome(paths)}.`;
}

/** The whole section, because a second `worktrees` in the file would be an error. */
function putAdvice(worktrees: Settings['worktrees']): string {
  const values = Object.entries(worktrees).filter(([, value]) => value?.length);
  const line = settingLine('worktrees', Object.fromEntries(values));
  return `Commit this in ${SETTINGS_FILE}, in place of any worktrees section:\n${line}`;
}
