import { join, posix } from 'node:path';
import { readTextFile, statIfPresent } from '../kernel/files.ts';
import { scopeMatcher } from '../kernel/globs.ts';
import type { Settings } from '../kernel/settings/index.ts';
import { findCopied } from './checkouts.ts';
import { splitEntries } from './git.ts';
import { isOwnFile } from './own-files.ts';
import { gitIn, type LinkedWorktree } from './own-git.ts';
import type { Repository } from './repository.ts';
import { stampFiles } from './stamps.ts';

/** A command that only installs what the project's manifests and lock files name. */
interface Installer {
  step: RegExp;
  inputs?: RegExp[];
  /** With this in one of these files, the install builds or copies the project's own code. */
  readsSources?: { manifests: string[]; sign: RegExp };
}

const FLAGS = /(?: -[\w=-]+)*/.source;

const PYTHON_MANIFESTS =
  /(?:^|\/)(?:pyproject\.toml|setup\.(?:py|cfg)|(?:uv|poetry)\.(?:lock|toml)|\.python-version|[^/]*\.whl)$|(?:requirements|constraints).*\.(?:txt|in)$/;

/** An editable install records the packages and the version, and compiles what is not Python. */
const PYTHON_PACKAGING =
  /^(?:src\/)?[^/]+\.py$|(?:^|\/)(?:__init__|_*version_*)\.py$|\.(?:c|cc|cpp|h|hpp|pyx|pxd|rs)$/;

const PYTHON_BUILDS = {
  manifests: ['pyproject.toml', 'setup.py', '*requirements*.txt', 'requirements/*.txt'],
  sign: /cmdclass|ext.modules|maturin|meson|scikit.build|\.hooks\b|poetry\.build|[{,]\s*path\s*=|\bfile:|^(?:-e\s+)?\.{1,2}(?:[/[]|\s*$)/m,
};

const INSTALLERS: Installer[] = [
  {
    step: new RegExp(`^(?:npm (?:ci|install)|(?:pnpm|yarn|bun) install|yarn)${FLAGS}$`),
    inputs: [
      /(?:^|\/)(?:package\.json|[^/]*[.-]lock[^/]*|npm-shrinkwrap\.json|\.(?:npm|yarn|pnpm)[^/]*|pnpm-workspace\.yaml|bunfig\.toml|binding\.gyp|[^/]*\.(?:patch|tgz))(?:$|\/)/,
      // Installing Prisma's client generates its code from the project's schema.
      /\.prisma$/,
    ],
    readsSources: {
      manifests: ['package.json'],
      sign: /"(?:(?:pre|post)?(?:install|prepare)|prepublish|injected)"\s*:(?!\s*"(?:husky(?: install)?|patch-package)")|"(?:file|portal|exec):/,
    },
  },
  { step: new RegExp(`^go mod download${FLAGS}$`), inputs: [/(?:^|\/)go\.(?:mod|sum|work)/] },
  { step: new RegExp(`^cargo fetch${FLAGS}$`), inputs: [/(?:^|\/)(?:Cargo\.\w+$|\.cargo\/)/] },
  {
    step: /^\.?\w+\/bin\/pip install(?: (?:-r \S+|-[qU]|--[\w-]+|\w[\w.=-]*))+$/,
    inputs: [PYTHON_MANIFESTS],
    readsSources: PYTHON_BUILDS,
  },
  {
    step: /^\.?\w+\/bin\/pip install(?: (?:-[re] \S+|-[qU]|--[\w-]+|\w[\w.=-]*))+$/,
    inputs: [PYTHON_MANIFESTS, PYTHON_PACKAGING],
    readsSources: PYTHON_BUILDS,
  },
  {
    // Elsewhere than in the project, Poetry keeps an environment for each worktree's path.
    step: /^(?:uv sync|(?:env(?: -u \w+)* )?POETRY_VIRTUALENVS_IN_PROJECT=true poetry install)(?: (?!--no-editable)[\w.=-]+)*$/,
    inputs: [PYTHON_MANIFESTS, PYTHON_PACKAGING],
    readsSources: PYTHON_BUILDS,
  },
  { step: /^(?:cd (?:\w[\w./-]*|'\w[^']*')|python3? -m venv \.?\w+|git clean -fq \w+\.lock)$/ },
];

/** What is made for one worktree's ports is wrong in any other. */
const NAMES_SLOT = /BATON_(?:PORT|SLOT)/;

type PathTest = (path: string) => boolean;

/** All that a set-up's output depends on, as it stood in one commit. */
export class SetupInputs {
  readonly #recipe: string;
  readonly #commit: string;
  /** Undefined for a command that may read any file, and do anything. */
  readonly #isInput: PathTest | undefined;

  private constructor(recipe: string, commit: string, isInput: PathTest | undefined) {
    this.#recipe = recipe;
    this.#commit = commit;
    this.#isInput = isInput;
  }

  /** Reads them in a worktree whose files are those of its commit. */
  static async read(worktree: LinkedWorktree, settings: Settings, recipe: string) {
    const commit = await gitIn(worktree, ['rev-parse', 'HEAD']);
    return new SetupInputs(recipe, commit, await findInputs(worktree, settings));
  }

  /** Whether what the set-up made in one worktree can stand for running it in another. */
  get areKnown(): boolean {
    return this.#isInput !== undefined;
  }

  /**
   * Whether the set-up would make the same in the commit that is checked out. `roots` is where its
   * output lies, which a commit must not have put files of its own in the way of.
   */
  async areSameIn(worktree: LinkedWorktree, recipe: string, roots: string[] = []) {
    if (recipe !== this.#recipe) return false;
    const listing = ['diff-tree', '-r', '--name-only', '--no-renames', '-z', this.#commit, 'HEAD'];
    const changed = splitEntries(await gitIn(worktree, [...listing, '--']));
    const isInput = this.#isInput ?? ((path) => !isOwnFile(path));
    const isInTheWay = (path: string) =>
      roots.some((root) => `${path}/`.startsWith(`${root}/`) || root.startsWith(`${path}/`));
    return !changed.some((path) => isInput(path) || isInTheWay(path));
  }
}

/** The inputs that no commit holds: the settings, and the files that `worktrees.copy` names. */
export async function readRecipe({ root }: Repository, settings: Settings): Promise<string> {
  const copied = stampFiles(root, await findCopied(root, settings.worktrees.copy));
  return JSON.stringify([settings.worktrees, settings.check_wrapper, [...copied]]);
}

async function findInputs(worktree: LinkedWorktree, settings: Settings) {
  const { setup = '', inputs } = settings.worktrees;
  if (NAMES_SLOT.test(setup)) return undefined;
  const isListed = inputs ? scopeMatcher(inputs) : await installersInputs(worktree, setup);
  // A file that the command names, such as its own script, is an input whether listed or not.
  const named = new Set(setup.split(/[\s;&|()<>'"=]+/).map((word) => posix.normalize(word)));
  return isListed && ((path: string) => named.has(path) || isListed(path));
}

async function installersInputs(worktree: LinkedWorktree, command: string) {
  const patterns: RegExp[] = [];
  for (const written of command.split('&&')) {
    const words = written.replace(/^[\s(]+|(?<![\s)])[\s)]+$/g, '').replace(/\s+/g, ' ');
    const installer = INSTALLERS.find(({ step }) => step.test(words));
    if (!installer || (await readsSources(worktree, installer))) return undefined;
    patterns.push(...(installer.inputs ?? []));
  }
  return (path: string) => patterns.some((pattern) => pattern.test(path));
}

async function readsSources(worktree: LinkedWorktree, { readsSources: rule }: Installer) {
  if (!rule) return false;
  const globs = rule.manifests.map((name) => `:(glob)**/${name}`);
  return splitEntries(await gitIn(worktree, ['ls-files', '-z', '--', ...globs]))
    .map((path) => join(worktree.path, path))
    .some((file) => statIfPresent(file)?.isFile() && mayShow(file, rule.sign));
}

/** A file that cannot be read may say anything. */
function mayShow(file: string, sign: RegExp): boolean {
  try {
    return sign.test(readTextFile(file).text);
  } catch {
    return true;
  }
}
