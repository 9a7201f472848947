import { readdirSync, readFileSync } from 'node:fs';
import { basename, dirname, join, relative, sep } from 'node:path';
import { unique } from '../../kernel/collections.ts';
import { isInside, realPath, statIfPresent } from '../../kernel/files.ts';
import { git, splitEntries } from '../../repo/git.ts';
import { listWorktrees, type Repository } from '../../repo/repository.ts';

/** A way in which a worktree's checks reach the project's code in another checkout. */
export interface StrayImport {
  language: 'python' | 'javascript';
  description: string;
  /** The file or folder that was reached, from the top of its checkout. */
  source: string;
}

/** Where a path lies in another checkout, if the project's own code is there. */
type Locate = (path: string) => string | undefined;

/** `bytecode` is the folder to which Python wrote what it compiled while the checks ran. */
export async function findStrayImport(
  repository: Repository,
  worktree: string,
  bytecode: string,
): Promise<StrayImport | undefined> {
  const list = async (...flags: string[]) =>
    splitEntries(await git(worktree, ['ls-files', '-z', ...flags]));
  const [tracked, added, checkouts] = await Promise.all([
    list(),
    list('--others', '--directory'),
    listWorktrees(repository),
  ]);
  const code = new Set([...tracked, ...tracked.flatMap(foldersAbove)]);
  const locateIn = (folders: string[]) => (path: string) =>
    folders.map((folder) => relative(folder, realPath(path)) || '.').find((one) => code.has(one));
  const locate = locateIn(checkouts.map(({ path }) => path).filter((path) => path !== worktree));

  const imported = compiledSources(bytecode);
  const isShadowed = imported.some(locateIn([worktree]));
  return (
    (isShadowed ? undefined : findEditableInstall(worktree, added, locate)) ??
    findImported(imported, locate) ??
    findLinkedPackage(worktree, tracked, locate)
  );
}

function foldersAbove(path: string): string[] {
  const parent = dirname(path);
  return parent === path ? [] : [parent, ...foldersAbove(parent)];
}

function namesIn(folder: string): string[] {
  return statIfPresent(folder)?.isDirectory() ? readdirSync(folder) : [];
}

/** Python keeps `/a/b.py` as `PREFIX/a/b.cpython-312.pyc`. */
function compiledSources(bytecode: string): string[] {
  const files = readdirSync(bytecode, { recursive: true, encoding: 'utf8' });
  return files
    .filter((file) => file.endsWith('.pyc') && !file.includes('site-packages'))
    .map((file) => join(sep, dirname(file), `${basename(file).split('.')[0]}.py`));
}

function findImported(imported: string[], locate: Locate): StrayImport | undefined {
  for (const path of imported) {
    const source = locate(path);
    if (source === undefined) continue;
    const description = `In a fresh worktree Python imported ${path}, as an editable install makes it do`;
    return { language: 'python', description, source };
  }
  return undefined;
}

/** An environment that was copied or linked into the worktree still names its old home. */
function findEditableInstall(
  worktree: string,
  added: string[],
  locate: Locate,
): StrayImport | undefined {
  const pointers = added
    .flatMap((entry) =>
      namesIn(join(worktree, entry, 'lib')).map((name) => join(entry, 'lib', name)),
    )
    .map((library) => join(library, 'site-packages'))
    .flatMap((site) => namesIn(join(worktree, site)).map((name) => join(site, name)))
    .filter((file) => /\.(pth|egg-link)$|__editable__.*\.py$/.test(file));
  for (const pointer of pointers) {
    const text = readFileSync(join(worktree, pointer), 'utf8');
    for (const [path] of text.matchAll(/(?<=^|['"])\/[^'"\r\n]+/gm)) {
      const source = locate(path);
      if (source === undefined) continue;
      const description = `In a fresh worktree ${pointer}, an editable install, points at ${path}`;
      return { language: 'python', description, source };
    }
  }
  return undefined;
}

/** Looks packages up as Node does: in the nearest node_modules, even above the worktree. */
function findLinkedPackage(
  worktree: string,
  tracked: string[],
  locate: Locate,
): StrayImport | undefined {
  const manifests = tracked.filter((file) => basename(file) === 'package.json');
  const own = unique([worktree, ...manifests.map((file) => join(worktree, dirname(file)))]);
  const installed = new Set<string>();
  for (const folder of [...own, ...foldersAbove(worktree)]) {
    const modules = join(folder, 'node_modules');
    for (const name of packagesIn(modules)) {
      if (installed.has(name) && !isInside(worktree, folder)) continue;
      installed.add(name);
      const source = locate(join(modules, name));
      if (source === undefined || source.split(sep).includes('node_modules')) continue;
      const target = realPath(join(modules, name));
      const description = `In a fresh worktree the package ${name} is a link in node_modules to ${target}`;
      return { language: 'javascript', description, source };
    }
  }
  return undefined;
}

function packagesIn(modules: string): string[] {
  return namesIn(modules).flatMap((name) =>
    name.startsWith('@') ? namesIn(join(modules, name)).map((inner) => `${name}/${inner}`) : name,
  );
}
