import type { Context } from '../../engine/context.ts';
import { SECOND } from '../../kernel/clock.ts';
import { maskSecrets } from '../../kernel/secrets.ts';
import { clip, oneLine } from '../../kernel/text.ts';
import { runCommand } from '../../repo/commands.ts';
import { BATON_IDENTITY, tryGit } from '../../repo/git.ts';
import { failed, ok } from '../doctor/diagnosis.ts';
import type { PreflightFinding } from './finding.ts';

/** Long enough for a person who has just started the run to touch a key. */
const TIMEOUT = 15 * SECOND;

const NOBODY_TO_ASK = {
  GPG_TTY: undefined,
  DISPLAY: undefined,
  WAYLAND_DISPLAY: undefined,
  SSH_ASKPASS_REQUIRE: 'never',
};

/** If the repository signs its commits, signs one that nothing refers to, with no terminal. */
export async function trySigning(ctx: Context, commit: string): Promise<PreflightFinding[]> {
  const { root } = ctx.repository;
  if ((await tryGit(root, ['config', '--type=bool', 'commit.gpgsign'])) !== 'true') return [];
  const hasIdentity = (await tryGit(root, ['var', 'GIT_COMMITTER_IDENT'])) !== undefined;
  const { exitCode, timedOut, output } = await runCommand({
    command: 'git commit-tree -S -m "Try signing" "$BATON_COMMIT^{tree}"',
    folder: root,
    env: { ...NOBODY_TO_ASK, ...(!hasIdentity && BATON_IDENTITY), BATON_COMMIT: commit },
    timeout: TIMEOUT,
    signal: ctx.signal,
  });
  const subject = 'signing';
  if (exitCode === 0) return [{ subject, ...ok('Commits are signed with no passphrase asked') }];
  const cause = timedOut ? 'It was left waiting.' : clip(oneLine(maskSecrets(output)), 300);
  const detail = `commit.gpgsign is on, but signing needs a passphrase or a key that is not at hand. ${cause}`;
  const isSsh = (await tryGit(root, ['config', 'gpg.format'])) === 'ssh';
  const unlock = isSsh ? 'ssh-add' : 'echo | gpg --sign >/dev/null';
  const remedy =
    `Unlock the key for as long as the run will last (\`${unlock}\`), ` +
    'or turn signing off here: `git config commit.gpgsign false`.';
  return [{ subject, ...failed(detail, remedy), stopsRun: true }];
}
