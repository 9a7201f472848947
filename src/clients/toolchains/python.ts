import { posix } from 'node:path';
import { isRecord, valueAt } from '../../kernel/collections.ts';
import { shellQuote } from '../../kernel/text.ts';
import { textsAt } from '../fields.ts';
import type { Folder } from './folder.ts';
import type { Toolchain } from './toolchain.ts';
import { memberFolders } from './workspaces.ts';

const TEST_FILE = /(^|\/)(test_[^/]*|[^/]*_test)\.py$/;
const PYTEST_SETTINGS = ['pyproject.toml', 'setup.cfg', 'tox.ini', 'pytest.ini'];
const REQUIREMENTS = /^((dev-|test-)?requirements|requirements[-_/](dev|tests?|base))\.txt$/;
const EGG_INFO = { '*.egg-info/': 'package.egg-info/PKG-INFO' };

/** Where a project's Python comes from. */
interface Environment {
  setup?: string;
  /** The whole command for one that starts with `python` or `pytest`. */
  run(command: string): string;
  /** The environments that uv and Poetry make have an ignore file of their own. */
  outputs?: Record<string, string>;
}

export const python: Toolchain = {
  name: 'python',
  manifests: ['pyproject.toml', 'setup.py', 'setup.cfg', 'requirements.txt', 'pytest.ini'],
  lockfiles: ['uv.lock', 'poetry.lock'],
  async recipeFor(folder) {
    const project = await folder.data('pyproject.toml');
    const globs = textsAt(project, 'tool', 'uv', 'workspace', 'members');
    const members = memberFolders(folder, globs, 'pyproject.toml');
    const command = testCommand(folder, members);
    const environment = environmentOf(folder, project, command);
    const bytecode = { '__pycache__/': '__pycache__/module.cpython-312.pyc' };
    const usesSetuptools =
      folder.has('setup.py') || /\bsetuptools\b/.test(folder.text('pyproject.toml'));
    return {
      checks: { ...(command && { test: environment.run(command) }) },
      setup: environment.setup,
      outputs: {
        ...(command && bytecode),
        ...(environment.setup && usesSetuptools && EGG_INFO),
        ...environment.outputs,
      },
      members,
    };
  },
};

function testCommand(folder: Folder, members: string[]): string | undefined {
  const isPackage = python.manifests.some((name) => folder.has(name));
  // A folder with no manifest may merely hold projects, whose tests are their own.
  const near = /^(tests?\/.*|[^/]+)$/;
  const files = folder.files().filter((file) => isPackage || near.test(file));
  const tests = files.filter((file) => TEST_FILE.test(file));
  const lists = [...PYTEST_SETTINGS, ...files.filter((file) => REQUIREMENTS.test(file))];
  const namesPytest =
    files.some((file) => /(^|\/)(conftest\.py|pytest\.ini)$/.test(file)) ||
    [...lists, ...members.map((path) => `${path}/pyproject.toml`)].some((file) =>
      /\bpytest\b/.test(folder.text(file)),
    );
  if (!namesPytest && tests.length === 0) return undefined;

  const sources = tests.slice(0, 50).map((file) => folder.text(file));
  const isUnittest =
    !namesPytest &&
    sources.some((source) => /\bTestCase\b/.test(source)) &&
    !sources.some((source) => /^(def test|(import|from) pytest)/m.test(source));
  if (isUnittest) {
    // Discovery enters only packages, so it must start in a folder of tests that is none.
    const home = posix.dirname(tests[0] ?? '');
    const isReached = home === '.' || folder.has(`${home}/__init__.py`);
    return `python -m unittest discover -v${isReached ? '' : ` -s ${shellQuote(home)}`}`;
  }
  // Proof compares tests by name. One -v would only cancel the project's own -q.
  const isQuiet = PYTEST_SETTINGS.some((file) => /[\s"'](-q|--quiet)\b/.test(folder.text(file)));
  return isQuiet ? 'pytest -vv' : 'pytest -v';
}

function environmentOf(folder: Folder, project: unknown, command = ''): Environment {
  const uses = (tool: string) => valueAt(project, 'tool', tool) !== undefined;
  const needsPytest = command.startsWith('pytest');
  if (folder.hasOnDisk('uv.lock')) return uv(folder, project, needsPytest);
  if (folder.hasOnDisk('poetry.lock') || uses('poetry')) return poetry(folder, project);
  if (uses('uv')) return uv(folder, project, needsPytest);
  const own = ['.venv', 'venv'].find((name) => folder.hasOnDisk(`${name}/pyvenv.cfg`));
  return own ? pip(folder, project, own, needsPytest) : ambient(folder);
}

/** Removes a lockfile that the install has just made, and never one that has been committed since. */
function withoutNewLockfile(folder: Folder, install: string, lockfile: string): string {
  return folder.has(lockfile) ? install : `${install} && git clean -fq ${lockfile}`;
}

function uv(folder: Folder, project: unknown, needsPytest: boolean): Environment {
  const isLocked = folder.has('uv.lock');
  const group = groupWithPytest(valueAt(project, 'dependency-groups'));
  const extra = groupWithPytest(valueAt(project, 'project', 'optional-dependencies'));
  const flags = [
    isLocked && '--frozen',
    valueAt(project, 'tool', 'uv', 'workspace') !== undefined && '--all-packages',
    group ? group !== 'dev' && `--group ${group}` : extra && `--extra ${extra}`,
  ].filter(Boolean);
  const isDeclared = /["']pytest\b/.test(folder.text('pyproject.toml') + folder.text('uv.lock'));
  const runFlags = [
    ...(isLocked ? flags : ['--no-sync']),
    ...(needsPytest && !isDeclared ? ['--with pytest'] : []),
  ];
  return {
    setup: withoutNewLockfile(folder, ['uv sync', ...flags].join(' '), 'uv.lock'),
    run: (command) => ['uv run', ...runFlags, command].join(' '),
  };
}

function poetry(folder: Folder, project: unknown): Environment {
  // Poetry prefers an activated environment, and would point the user's own at the worktree.
  const apart = 'env -u VIRTUAL_ENV -u CONDA_PREFIX';
  const groups = valueAt(project, 'tool', 'poetry', 'group');
  const group = groupWithPytest(groups);
  const extra = groupWithPytest(valueAt(project, 'project', 'optional-dependencies'));
  const install = [
    `${apart} POETRY_VIRTUALENVS_IN_PROJECT=true poetry install`,
    group ? valueAt(groups, group, 'optional') && `--with ${group}` : extra && `--extras ${extra}`,
  ];
  return {
    setup: withoutNewLockfile(folder, install.filter(Boolean).join(' '), 'poetry.lock'),
    run: (command) => `${apart} poetry run ${command}`,
  };
}

/** The user keeps an environment in the checkout, so each worktree gets one of its own. */
function pip(folder: Folder, project: unknown, name: string, needsPytest: boolean): Environment {
  const extra = groupWithPytest(valueAt(project, 'project', 'optional-dependencies'));
  const lists = folder.files().filter((file) => REQUIREMENTS.test(file));
  const isInstallable = valueAt(project, 'project') !== undefined || folder.has('setup.py');
  const wanted = [
    ...lists.map((file) => `-r ${file}`),
    ...(isInstallable ? [`-e ${shellQuote(extra ? `.[${extra}]` : '.')}`] : []),
    ...(needsPytest && !extra ? ['pytest'] : []),
  ];
  const install = wanted.length > 0 ? ` && ${name}/bin/pip install -q ${wanted.join(' ')}` : '';
  return {
    setup: `python3 -m venv ${name}${install}`,
    run: (command) => `${name}/bin/${command}`,
    // With no build system named, pip falls back on setuptools.
    outputs: { [`${name}/`]: `${name}/pyvenv.cfg`, ...(isInstallable && EGG_INFO) },
  };
}

/** The machine's own Python, in which an editable install may lead to the user's checkout. */
function ambient(folder: Folder): Environment {
  const isInSource = folder.files().some((file) => /^src\/.*\.py$/.test(file));
  const isPackage = folder.has('pyproject.toml') || folder.has('setup.py');
  const path = isInSource ? 'PYTHONPATH=src:$PYTHONPATH ' : 'PYTHONPATH=.:$PYTHONPATH ';
  return { run: (command) => (isPackage ? path : '') + command.replace(/^python /, 'python3 ') };
}

/** The name of the dependency group or the extra that brings pytest, the usual ones first. */
function groupWithPytest(groups: unknown): string | undefined {
  if (!isRecord(groups)) return undefined;
  const names = ['dev', 'test', 'tests', ...Object.keys(groups)];
  return names.find(
    (name) => /^[\w.-]+$/.test(name) && /"pytest\b/.test(JSON.stringify(groups[name] ?? '')),
  );
}
