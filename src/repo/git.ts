import { spawn } from 'node:child_process';
import { existsSync } from 'node:fs';
import { codeOf, missing, unavailable } from '../kernel/errors.ts';
import { maskSecrets } from '../kernel/secrets.ts';

export interface GitOptions {
  input?: string | Uint8Array;
  env?: Record<string, string>;
}

export interface GitResult {
  exitCode: number;
  stdout: Buffer;
  stderr: string;
}

/** Git sets these for hooks. Inherited, they would point our commands at another checkout. */
const LOCATION_VARIABLES = ['GIT_DIR', 'GIT_WORK_TREE', 'GIT_INDEX_FILE', 'GIT_COMMON_DIR'];

/** The environment for a child process that must find its repository from its own folder. */
export function childEnvironment(extra: NodeJS.ProcessEnv = {}): NodeJS.ProcessEnv {
  const environment = { ...process.env };
  for (const name of LOCATION_VARIABLES) delete environment[name];
  return Object.assign(environment, extra);
}

/** The author of the commits that Baton makes, which must work where git has no identity set. */
export const BATON_IDENTITY = {
  GIT_AUTHOR_NAME: 'Baton',
  GIT_AUTHOR_EMAIL: 'baton@localhost',
  GIT_COMMITTER_NAME: 'Baton',
  GIT_COMMITTER_EMAIL: 'baton@localhost',
};

/** Settings for one git command and for all that it starts, added to any that Baton was given. */
export function configVariables(settings: Record<string, string>): Record<string, string> {
  const inherited = Number(process.env.GIT_CONFIG_COUNT) || 0;
  const entries = Object.entries(settings);
  const variables = entries.flatMap(([key, value], index) => [
    [`GIT_CONFIG_KEY_${inherited + index}`, key],
    [`GIT_CONFIG_VALUE_${inherited + index}`, value],
  ]);
  return { ...Object.fromEntries(variables), GIT_CONFIG_COUNT: String(inherited + entries.length) };
}

/** Without optional locks, `git status` never rewrites the user's index. */
function gitEnvironment(extra: GitOptions['env'] = {}): NodeJS.ProcessEnv {
  const quiet = { GIT_OPTIONAL_LOCKS: '0', GIT_TERMINAL_PROMPT: '0', LC_ALL: 'C' };
  return childEnvironment({ ...quiet, ...extra });
}

/** Runs git, and leaves the exit code for the caller to judge. */
export function runGit(folder: string, args: string[], options: GitOptions = {}) {
  const env = gitEnvironment(options.env);
  return new Promise<GitResult>((resolve, reject) => {
    const stdin = options.input === undefined ? 'ignore' : 'pipe';
    const child = spawn('git', args, { cwd: folder, env, stdio: [stdin, 'pipe', 'pipe'] });
    const stdout: Buffer[] = [];
    const stderr: Buffer[] = [];
    child.stdout?.on('data', (chunk: Buffer) => stdout.push(chunk));
    child.stderr?.on('data', (chunk: Buffer) => stderr.push(chunk));
    child.on('error', (error) => reject(explainSpawnError(error, folder)));
    child.on('close', (exitCode) =>
      resolve({
        exitCode: exitCode ?? 128,
        stdout: Buffer.concat(stdout),
        stderr: Buffer.concat(stderr).toString().trim(),
      }),
    );
    // Git may exit without reading its input; the exit code tells the story.
    child.stdin?.on('error', () => {}).end(options.input);
  });
}

/** Throws if git fails. */
export async function gitBytes(folder: string, args: string[], options?: GitOptions) {
  const { exitCode, stdout, stderr } = await runGit(folder, args, options);
  if (exitCode === 0) return stdout;
  const message = `git ${args[0]} failed in ${folder}: ${stderr || stdout}`;
  throw unavailable('GIT_FAILED', maskSecrets(message));
}

/** Git's output without its final line end. Throws if git fails. */
export async function git(folder: string, args: string[], options?: GitOptions): Promise<string> {
  return textOf(await gitBytes(folder, args, options));
}

/** For questions whose "no" is a failing exit code. */
export async function tryGit(folder: string, args: string[], options?: GitOptions) {
  const result = await runGit(folder, args, options);
  return result.exitCode === 0 ? textOf(result.stdout) : undefined;
}

export function resolveCommit(folder: string, revision: string): Promise<string | undefined> {
  return tryGit(folder, [
    'rev-parse',
    '-q',
    '--verify',
    '--end-of-options',
    `${revision}^{commit}`,
  ]);
}

export async function isAncestor(folder: string, ancestor: string, of: string): Promise<boolean> {
  return (await tryGit(folder, ['merge-base', '--is-ancestor', ancestor, of])) !== undefined;
}

/** The entries of output that was asked for with `-z`. */
export function splitEntries(output: string): string[] {
  return output.split('\0').filter(Boolean);
}

/** Whether a path in git's output may not have been UTF-8, and so no longer names its file. */
export function isGarbled(path: string): boolean {
  return path.includes('\uFFFD');
}

function textOf(output: Buffer): string {
  return output.toString().replace(/\n$/, '');
}

function explainSpawnError(error: Error, folder: string): Error {
  if (codeOf(error) !== 'ENOENT') return error;
  if (!existsSync(folder)) return missing('FOLDER_NOT_FOUND', `${folder} does not exist.`);
  return unavailable('GIT_NOT_FOUND', 'Baton needs git. Install it and put it on the PATH.');
}
