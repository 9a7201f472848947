import { textAt } from '../fields.ts';
import type { Folder } from './folder.ts';

/** What differs between the programs that install a package.json. */
export interface PackageManager {
  program: string;
  lockfiles: string[];
  install: { locked: string; unlocked: string };
  outputs: Record<string, string>;
  /** What must come between a script's name and the arguments that are meant for it. */
  separator?: string;
  /** Runs a script in each package that has it, with their output kept apart and unprefixed. */
  runInAll?: (script: string) => string;
}

const NODE_MODULES = { 'node_modules/': 'node_modules/package/index.js' };

const npm: PackageManager = {
  program: 'npm',
  lockfiles: ['package-lock.json', 'npm-shrinkwrap.json'],
  install: { locked: 'npm ci', unlocked: 'npm install --no-package-lock' },
  outputs: NODE_MODULES,
  separator: '--',
  runInAll: (script) => `npm run ${script} --workspaces --if-present`,
};

const pnpm: PackageManager = {
  program: 'pnpm',
  lockfiles: ['pnpm-lock.yaml'],
  install: { locked: 'pnpm install --frozen-lockfile', unlocked: 'pnpm install --no-lockfile' },
  outputs: NODE_MODULES,
  runInAll: (script) => `pnpm -r --no-bail --workspace-concurrency=1 run ${script}`,
};

const yarnClassic: PackageManager = {
  program: 'yarn',
  lockfiles: ['yarn.lock'],
  install: { locked: 'yarn install --frozen-lockfile', unlocked: 'yarn install --no-lockfile' },
  outputs: NODE_MODULES,
};

const yarnBerry: PackageManager = {
  ...yarnClassic,
  // It cannot run a script without a lockfile, so one that the project does not commit is ignored.
  install: { locked: 'yarn install --immutable', unlocked: 'yarn install --no-immutable' },
  outputs: {
    'yarn.lock': 'yarn.lock',
    '.yarn/install-state.gz': '.yarn/install-state.gz',
    '.yarn/cache/': '.yarn/cache/package.zip',
  },
};

const PLUG_AND_PLAY = {
  '.pnp.cjs': '.pnp.cjs',
  '.pnp.loader.mjs': '.pnp.loader.mjs',
  '.yarn/unplugged/': '.yarn/unplugged/package/index.js',
};

const bun: PackageManager = {
  program: 'bun',
  lockfiles: ['bun.lock', 'bun.lockb'],
  install: { locked: 'bun install --frozen-lockfile', unlocked: 'bun install --no-save' },
  outputs: NODE_MODULES,
};

const MANAGERS = [pnpm, yarnClassic, bun, npm];

export const LOCKFILES = MANAGERS.flatMap(({ lockfiles }) => lockfiles);

/** The one that the manifest declares, else the one whose files are there, else npm. */
export function packageManagerOf(folder: Folder, manifest: unknown): PackageManager {
  const [declared, version] = textAt(manifest, 'packageManager')?.trim().split('@') ?? [];
  const manager =
    MANAGERS.find(({ program }) => program === declared) ??
    MANAGERS.find(({ lockfiles }) => lockfiles.some((name) => folder.has(name))) ??
    (folder.has('pnpm-workspace.yaml') ? pnpm : undefined) ??
    (folder.has('.yarnrc.yml') ? yarnClassic : undefined) ??
    MANAGERS.find(({ lockfiles }) => lockfiles.some((name) => folder.hasOnDisk(name))) ??
    npm;
  if (manager !== yarnClassic) return manager;

  const isBerry = version
    ? !version.startsWith('1.')
    : folder.has('.yarnrc.yml') || /^__metadata:/m.test(folder.text('yarn.lock'));
  if (!isBerry) return yarnClassic;
  const hasNodeModules = /^nodeLinker:\s*["']?(node-modules|pnpm)/m.test(
    folder.text('.yarnrc.yml'),
  );
  const linked = hasNodeModules ? NODE_MODULES : PLUG_AND_PLAY;
  return { ...yarnBerry, outputs: { ...yarnBerry.outputs, ...linked } };
}
