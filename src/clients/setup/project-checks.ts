import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { parseJson } from '../../kernel/documents.ts';
import { messageOf } from '../../kernel/errors.ts';
import { readTextIfPresent } from '../../kernel/files.ts';
import { textAt } from '../fields.ts';

/** Commands by name, in running order. */
export type Checks = Record<string, string>;

interface Project {
  has(path: string): boolean;
  /** Empty if there is no such file. */
  read(path: string): string;
  list(folder: string): string[];
}

/** The quick ones come first, so that an agent learns of a mistake early. */
const SCRIPTS = ['lint', 'typecheck', 'type-check', 'check-types', 'test'];
/** A check must end, must be able to pass, and must leave the files as they are. */
const UNFIT_SCRIPT = /no test specified|--(fix|write|watch|watchAll)(\s|$)/;

const LOCKFILES = { pnpm: 'pnpm-lock.yaml', yarn: 'yarn.lock', bun: 'bun.lock' };

const TOOLCHAINS: Record<string, (project: Project) => Checks | Promise<Checks>> = {
  async js(project) {
    if (!project.has('package.json')) return {};
    const manifest = await parseJson(project.read('package.json'), 'package.json');
    const declared = textAt(manifest, 'packageManager') ?? '';
    const managers = Object.entries(LOCKFILES);
    const [manager] = managers.find(([name]) => declared.startsWith(`${name}@`)) ??
      managers.find(([, lockfile]) => !declared && project.has(lockfile)) ?? ['npm'];
    const fit = SCRIPTS.filter((name) => {
      const script = textAt(manifest, 'scripts', name);
      return script !== undefined && !UNFIT_SCRIPT.test(script);
    });
    // `bun test` is Bun's own runner, and not the script.
    const verb = (name: string) => (name === 'test' && manager !== 'bun' ? name : `run ${name}`);
    return Object.fromEntries(fit.map((name) => [name, `${manager} ${verb(name)}`]));
  },
  cargo: (project): Checks => (project.has('Cargo.toml') ? { test: 'cargo test' } : {}),
  go: (project): Checks =>
    project.has('go.mod') ? { vet: 'go vet ./...', test: 'go test ./...' } : {},
  python(project): Checks {
    const manifests = ['pyproject.toml', 'setup.cfg', 'tox.ini', 'requirements-dev.txt'];
    const files = ['.', 'tests', 'test'].flatMap((folder) => project.list(folder));
    const usesPytest =
      files.some((name) => /^(pytest\.ini|conftest\.py|test_.*\.py|.*_test\.py)$/.test(name)) ||
      manifests.some((path) => /\bpytest\b/.test(project.read(path)));
    const runner = ['uv', 'poetry'].find((name) => project.has(`${name}.lock`));
    return usesPytest ? { test: runner ? `${runner} run pytest` : 'pytest' } : {};
  },
};

function makeTargets(project: Project): Checks {
  const makefile = ['GNUmakefile', 'makefile', 'Makefile'].map(project.read).find(Boolean) ?? '';
  const rules = [...makefile.matchAll(/^([\w. -]+?)\s*::?(?![:=])/gm)];
  const targets = rules.flatMap(([, names = '']) => names.split(' '));
  const test = ['test', 'check'].find((target) => targets.includes(target));
  return {
    ...(targets.includes('lint') && { lint: 'make lint' }),
    ...(test && { test: `make ${test}` }),
  };
}

/** The checks that the files at the top of a repository suggest. Nothing is run. */
export async function detectChecks(root: string): Promise<{ checks: Checks; problems: string[] }> {
  const project: Project = {
    has: (path) => existsSync(join(root, path)),
    read: (path) => readTextIfPresent(join(root, path))?.text ?? '',
    list: (folder) => (existsSync(join(root, folder, '/')) ? readdirSync(join(root, folder)) : []),
  };
  const problems: string[] = [];
  const attempt = async (detect: (project: Project) => Checks | Promise<Checks>) => {
    try {
      return await detect(project);
    } catch (error) {
      problems.push(`${messageOf(error)} Its checks were not detected.`);
      return {};
    }
  };

  const checks: Checks = {};
  for (const [toolchain, detect] of Object.entries(TOOLCHAINS)) {
    for (const [name, command] of Object.entries(await attempt(detect))) {
      checks[name in checks ? `${toolchain}-${name}` : name] = command;
    }
  }
  // A Makefile's target usually wraps the toolchain's command, so it only fills a gap.
  const targets = Object.entries(await attempt(makeTargets)).filter(([name]) => !(name in checks));
  return { checks: { ...checks, ...Object.fromEntries(targets) }, problems };
}
