import { SECOND } from '../kernel/clock.ts';
import { messageOf, unavailable } from '../kernel/errors.ts';
import { oneLine, shellQuote } from '../kernel/text.ts';
import { runCommand } from './commands.ts';
import { BATON_IDENTITY, git, tryGit } from './git.ts';

const SIGNING_TIMEOUT = 20 * SECOND;

export interface CommitContent {
  tree: string;
  parents: string[];
  message: string;
  /** For a commit that replaces somebody else's. Default: the user, now. */
  author?: { name: string; email: string; date: string } | undefined;
}

export async function signsCommits(root: string): Promise<boolean> {
  return (await tryGit(root, ['config', '--type=bool', 'commit.gpgSign'])) === 'true';
}

/** Writes a commit as the user, signed if theirs are, and moves no ref. Throws `SIGNING_FAILED`. */
export async function commitAsUser(root: string, content: CommitContent): Promise<string> {
  const { tree, parents, message, author } = content;
  const args = ['commit-tree', tree, ...parents.flatMap((parent) => ['-p', parent])];
  const [isSigned, identity] = await Promise.all([
    signsCommits(root),
    tryGit(root, ['-c', 'user.useConfigOnly=true', 'var', 'GIT_AUTHOR_IDENT']),
  ]);
  const env = {
    ...(identity === undefined && BATON_IDENTITY),
    ...(author && {
      GIT_AUTHOR_NAME: author.name,
      GIT_AUTHOR_EMAIL: author.email,
      GIT_AUTHOR_DATE: author.date,
    }),
  };
  if (!isSigned) return git(root, args, { input: message, env });

  let commit = '';
  // The command has no terminal, so a prompt fails at once, or else in a window that nobody answers.
  const { exitCode, timedOut, output } = await runCommand({
    command: ['git', ...args, '--gpg-sign'].map(shellQuote).join(' '),
    folder: root,
    env: { ...env, GPG_TTY: undefined, SSH_ASKPASS_REQUIRE: 'never' },
    input: message,
    timeout: SIGNING_TIMEOUT,
    leavesProcesses: true,
    onOutput(chunk, stream) {
      if (stream === 'stdout') commit += chunk;
    },
  });
  if (exitCode === 0) return commit.trim();
  const cause = timedOut ? 'it waited for an answer' : oneLine(output);
  throw unavailable(
    'SIGNING_FAILED',
    `commit.gpgSign is on, but git cannot sign without asking for a passphrase or a key (${cause}). ` +
      'Unlock the key first, with `ssh-add` or by making one signed commit, or run ' +
      '`git config commit.gpgSign false` in this repository.',
  );
}

/** Why Baton could not sign with nobody at the keyboard, and the remedy. Undefined if all is well. */
export async function describeSigningProblem(root: string): Promise<string | undefined> {
  if (!(await signsCommits(root))) return undefined;
  const tree = await git(root, ['mktree'], { input: '' });
  const trial = commitAsUser(root, { tree, parents: [], message: 'Try signing\n' });
  return trial.then(() => undefined, messageOf);
}
