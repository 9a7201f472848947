import { spawnSync } from 'node:child_process';
import { readdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { execPath } from 'node:process';
import { BATON } from '../support/processes.ts';
import { checkout, scratchFolder } from '../support/repository.ts';

export const DASHBOARD = '.agents/HANDOFF.md';

/** One session from start to end, in the checkout at `root`. */
export async function workASession(project, root = project.root, ending = {}) {
  const hub = await project.hub({ root });
  const { session_id, brief } = await hub.call('start_session', { agent_type: 'Executor' });
  const given = { summary: 'Added refunds', notes: 'Try a second currency', ...ending };
  const { warnings } = await hub.call('end_session', { session_id, ...given });
  return { hub, brief, warnings, ...(await hub.call('get_session_log', { session_id })) };
}

export function cloneOf({ root }, ...options: string[]) {
  const clone = checkout(scratchFolder());
  clone.git('clone', '--quiet', '--template=', ...options, root, '.');
  return clone;
}

/** The Markdown files below a folder, from the top of the checkout. */
export function filesIn(place, folder: string) {
  if (!place.exists(folder)) return [];
  const names = readdirSync(place.path(folder), { recursive: true });
  return names.flatMap((name) => (name.endsWith('.md') ? `${folder}/${name}` : [])).sort();
}

/** A shell whose PATH has what hooks and merge drivers need, and nothing else of this machine's. */
export function shellIn(place, { hasBaton = true, env = {} } = {}) {
  const bin = scratchFolder();
  const lookUp = 'for name in git sh dirname basename; do command -v $name; done';
  const found = spawnSync('sh', ['-c', lookUp], { encoding: 'utf8' }).stdout.trim().split('\n');
  for (const program of found) symlinkSync(program, join(bin, program.split('/').at(-1)));
  symlinkSync(execPath, join(bin, 'node'));
  if (hasBaton) symlinkSync(BATON, join(bin, 'baton'));
  return (command: string) => {
    const { status, stdout } = spawnSync('sh', ['-c', `exec 2>&1; ${command}`], {
      cwd: place.root,
      env: { ...process.env, HOME: bin, PATH: bin, ...env },
      encoding: 'utf8',
    });
    return { code: status, output: stdout };
  };
}

/** Runs `baton init`, and commits what it wrote without waiting for the hook. */
export function setUp(project, options = {}) {
  const { output } = shellIn(project, options)('baton init');
  commitUnchecked(project);
  return output;
}

export function commitUnchecked(place, files = {}) {
  place.write(files);
  place.git('add', '--all');
  place.git('commit', '--quiet', '--no-verify', '--allow-empty', '-m', 'Change files');
}

export const STATUS = 'docs/STATUS.md';
export const archive = (version: number) => `docs/archive/STATUS_ARCHIVE_v${version}.md`;
