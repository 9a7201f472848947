import { execFileSync } from 'node:child_process';
import {
  lstatSync,
  readdirSync,
  readFileSync,
  readlinkSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { BATON } from '../support/processes.ts';
import { newProject } from '../support/project.ts';
import { scratchFolder } from '../support/repository.ts';

export const ALL_CLIENTS = ['--clients', 'claude,codex,gemini,opencode,cursor,copilot'];

/** A project whose user has an empty home, and a PATH without whatever this machine has installed. */
export function newUser({ programs = [], hasBaton = true, ...options } = {}) {
  const project = newProject(options);
  const [home, bin] = [scratchFolder(), scratchFolder()];
  const found = execFileSync('sh', ['-c', 'command -v git; command -v sh'], { encoding: 'utf8' });
  const [git, sh] = found.split('\n');
  const links = { git, sh, node: process.execPath, ...(hasBaton && { baton: BATON }) };
  for (const [name, target] of Object.entries(links)) symlinkSync(target, join(bin, name));
  for (const name of programs) writeFileSync(join(bin, name), '', { mode: 0o755 });
  return {
    ...project,
    home,
    json: (path: string) => JSON.parse(project.read(path)),
    baton: (...args: string[]) => project.cli(args, { env: { HOME: home, PATH: bin } }),
  };
}

/** Every file, link and folder under a folder, but for git's own. */
export function snapshot(root: string) {
  const paths = readdirSync(root, { recursive: true }).filter((path) => !/^\.git($|\/)/.test(path));
  const contentOf = (path: string) => {
    const stats = lstatSync(path);
    if (stats.isSymbolicLink()) return `link to ${readlinkSync(path)}`;
    return stats.isDirectory() ? 'folder' : `${stats.mode} ${readFileSync(path, 'latin1')}`;
  };
  return Object.fromEntries(paths.map((path) => [path, contentOf(join(root, path))]));
}
