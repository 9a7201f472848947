import { isRecord, unique, valueAt } from '../../kernel/collections.ts';
import { textAt, textsAt } from '../fields.ts';
import type { Folder } from './folder.ts';
import { LOCKFILES, type PackageManager, packageManagerOf } from './package-managers.ts';
import { type Checks, inFolder, type Toolchain } from './toolchain.ts';
import { memberFolders } from './workspaces.ts';

/** The quick ones come first, so that an agent learns of a mistake early. */
const SCRIPTS = ['lint', 'typecheck', 'type-check', 'check-types', 'test'];
/** A check must end, must be able to pass, and must leave the files as they are. */
const UNFIT_SCRIPT = /no test specified|--(fix|write|watch|watchAll)(\s|$)/;

/** Proof compares tests by name, and these runners print the names only when asked. */
const NAMING_FLAGS = { vitest: '--reporter=verbose', jest: '--verbose' };

interface Package {
  /** From the top of its workspace. */
  path: string;
  folder: Folder;
  manifest: unknown;
}

export const javascript: Toolchain = {
  name: 'js',
  manifests: ['package.json', 'pnpm-workspace.yaml'],
  lockfiles: LOCKFILES,
  async recipeFor(folder) {
    const top = await readPackage(folder, '.');
    const members = await readMembers(top);
    const manager = packageManagerOf(folder, top.manifest);
    const mustBuild = !buildsForTests(top) && [top, ...members].some(hasBuiltEntry);
    const scripts = mustBuild ? ['build', ...SCRIPTS] : SCRIPTS;
    const checks = scripts.map((script) => checksFor(script, manager, top, members));

    const isLocked = manager.lockfiles.some((name) => folder.has(name));
    const needsInstall = isLocked || members.length > 0 || hasDependencies(top);
    const installs = needsInstall && !folder.tracks('node_modules');
    return {
      checks: Object.assign({}, ...checks),
      setup: installs ? manager.install[isLocked ? 'locked' : 'unlocked'] : undefined,
      keep: folder.has('turbo.json') ? ['.turbo'] : [],
      outputs: installs ? manager.outputs : {},
      members: members.map(({ path }) => path),
    };
  },
};

async function readPackage(workspace: Folder, path: string): Promise<Package> {
  const folder = workspace.folder(path);
  return { path, folder, manifest: await folder.data('package.json') };
}

async function readMembers({ folder, manifest }: Package): Promise<Package[]> {
  const globs = [
    ...textsAt(await folder.data('pnpm-workspace.yaml'), 'packages'),
    ...textsAt(manifest, 'workspaces'),
    ...textsAt(manifest, 'workspaces', 'packages'),
  ];
  const paths = memberFolders(folder, globs, 'package.json');
  return Promise.all(paths.map((path) => readPackage(folder, path)));
}

/** The script at the top speaks for the whole workspace. Without one, the packages' own are run. */
function checksFor(
  script: string,
  manager: PackageManager,
  top: Package,
  members: Package[],
): Checks {
  const commandOf = ({ manifest }: Package) => textAt(manifest, 'scripts', script);
  const isFit = (one: Package) => !UNFIT_SCRIPT.test(commandOf(one) ?? '') && !!commandOf(one);
  const withFlag = (command: string, packages: Package[]) => {
    const [flag, other] = unique(packages.map((one) => namingFlag(commandOf(one) ?? '') ?? ''));
    if (!flag || other !== undefined) return command;
    return [command, manager.separator, flag].filter(Boolean).join(' ');
  };
  // `bun test` is Bun's own runner, and not the script.
  const verb = script === 'test' && manager.program !== 'bun' ? script : `run ${script}`;
  const runIn = (one: Package) => inFolder(one.path, withFlag(`${manager.program} ${verb}`, [one]));
  if (isFit(top)) return { [script]: runIn(top) };

  const owners = members.filter(commandOf);
  if (manager.runInAll && owners.length > 0 && owners.every(isFit)) {
    return { [script]: withFlag(manager.runInAll(script), owners) };
  }
  const fit = dependenciesFirst(owners.filter(isFit));
  return Object.fromEntries(fit.map((one) => [`${one.path}/${script}`, runIn(one)]));
}

/** Arguments reach only a script's last command, and one that chooses its reporter keeps it. */
function namingFlag(script: string): string | undefined {
  const last = script.split(/&&|;/).at(-1) ?? '';
  if (/--(reporters?|verbose|silent)\b|[|<>"'`]/.test(last)) return undefined;
  const program = /^\s*(?:(?:cross-env|npx|\w+=\S*)\s+)*(\S+)/.exec(last)?.[1];
  return Object.entries(NAMING_FLAGS).find(([runner]) => runner === program)?.[1];
}

function buildsForTests({ manifest }: Package): boolean {
  return ['pretest', 'test'].some((name) =>
    /\bbuild\b/.test(textAt(manifest, 'scripts', name) ?? ''),
  );
}

/** Whether its entry points are build output, which tests and other packages may import. */
function hasBuiltEntry({ folder, manifest }: Package): boolean {
  if (!textAt(manifest, 'scripts', 'build')) return false;
  const entries = JSON.stringify(['main', 'exports', 'bin'].map((key) => valueAt(manifest, key)));
  const folders = [...entries.matchAll(/"(?:\.\/)?(dist|lib|build|out)\//g)];
  return folders.some(([, name = '']) => !folder.tracks(name));
}

function dependenciesOf({ manifest }: Package): string[] {
  const kinds = ['dependencies', 'devDependencies', 'optionalDependencies', 'peerDependencies'];
  const lists = kinds.map((kind) => valueAt(manifest, kind));
  return lists.filter(isRecord).flatMap(Object.keys);
}

function hasDependencies(one: Package): boolean {
  return dependenciesOf(one).length > 0;
}

/** A package is built from what its dependencies' builds have made. */
function dependenciesFirst(packages: Package[]): Package[] {
  const byName = new Map(packages.map((one) => [textAt(one.manifest, 'name'), one]));
  const seen = new Set<Package>();
  const visit = (one: Package | undefined): Package[] => {
    if (!one || seen.has(one)) return [];
    seen.add(one);
    return [...dependenciesOf(one).flatMap((name) => visit(byName.get(name))), one];
  };
  return packages.flatMap(visit);
}
