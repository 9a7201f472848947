import { git, splitEntries, tryGit } from '../../../repo/git.ts';
import type { SetupStep } from '../../../repo/setup/changes.ts';

export const DASHBOARD_DRIVER = 'baton-dashboard';
export const AGGREGATE_DRIVER = 'handoff-aggregate';

/** Git runs a driver in a shell. Where Baton is missing, a rougher merge is better than a conflict. */
function driver(name: string, fallback: string): string {
  const baton = `baton --root . merge-driver ${name} %O %A %B`;
  return `PATH="$PATH:$PWD/node_modules/.bin"; if command -v baton >/dev/null; then ${baton}; else ${fallback}; fi`;
}

/**
 * The git settings that each clone needs and no commit can provide, by section of the git
 * configuration.
 */
function sectionsFor(defaultBranch: string) {
  return [
    {
      section: 'baton',
      key: 'defaultBranch',
      value: defaultBranch,
      purpose: `default branch ${defaultBranch}`,
    },
    {
      section: `merge.${DASHBOARD_DRIVER}`,
      key: 'driver',
      value: driver(
        DASHBOARD_DRIVER,
        'git cat-file blob "$(git config baton.defaultBranch)":%P >%A',
      ),
      purpose: `merge driver ${DASHBOARD_DRIVER}`,
    },
    {
      section: `merge.${AGGREGATE_DRIVER}`,
      key: 'driver',
      value: driver(AGGREGATE_DRIVER, 'git merge-file --union %A %O %B'),
      purpose: `merge driver ${AGGREGATE_DRIVER}`,
    },
  ].map((entry) => ({ ...entry, name: `${entry.section}.${entry.key}` }));
}

/** Git reports names in lower case. */
async function localConfig(root: string): Promise<Map<string, string>> {
  const entries = splitEntries((await tryGit(root, ['config', '--local', '--list', '-z'])) ?? '');
  return new Map(
    entries.map((entry) => {
      const [name = '', ...value] = entry.split('\n');
      return [name, value.join('\n')];
    }),
  );
}

export async function configSteps(root: string, defaultBranch: string): Promise<SetupStep[]> {
  const config = await localConfig(root);
  return sectionsFor(defaultBranch)
    .filter(({ name, value }) => config.get(name.toLowerCase()) !== value)
    .map(({ name, value, purpose }) => step(root, purpose, [name, value]));
}

/** Git drops a section with its last key, so the file returns to what it was. */
export async function configRemoval(root: string, { keepBranch = false } = {}) {
  const config = await localConfig(root);
  return sectionsFor('')
    .filter(
      ({ name, section }) => config.has(name.toLowerCase()) && !(keepBranch && section === 'baton'),
    )
    .map(({ name }) => step(root, `${name} is removed`, ['--unset-all', name]));
}

function step(root: string, description: string, args: string[]): SetupStep {
  const apply = async () => void (await git(root, ['config', '--local', ...args]));
  return { target: '.git/config', description, apply };
}
