import { groupBy, sum } from '../../../kernel/collections.ts';
import { unavailable } from '../../../kernel/errors.ts';
import { resolveCommit, runGit } from '../../../repo/git.ts';
import type { RepositoryFacts } from '../../../store/schema/assessments.ts';
import { sizeOf } from '../sizing.ts';
import { languageOf } from './languages.ts';
import { isManifest, readDependencies } from './manifests.ts';

const MOST_LISTED = 20;

const VENDORED_OR_BUILT =
  /(^|\/)(node_modules|vendor|third[_-]party|dist|\.?venv|\.yarn)\/|\.min\.(js|css)$|\.pb\.go$|_pb2\.py$/;
const TEST =
  /(^|\/)(tests?|__tests__|spec|e2e)\/|[._-](test|spec)\.\w+$|(^|\/)test_[^/]+$|[a-z]Tests?\.\w+$/;
const CI =
  /^(\.github\/workflows\/[^/]+\.ya?ml|\.(circleci|buildkite|woodpecker)\/.+|\.(gitlab-ci|travis|drone)\.yml|(azure|bitbucket)-pipelines\.yml|Jenkinsfile)$/;
const UI_FILE = /\.([jt]sx|vue|svelte|astro|html?|s?css|less|dart)$/;
const SERVER_FILE = /\.(py|go|java|kt|rb|php|rs|cs|exs?|scala|sql)$|(^|\/)(server|api|backend)[/.]/;
const ML_PACKAGE =
  /^(torch|tensorflow|keras|jax|scikit-learn|xgboost|lightgbm|transformers|mlflow|pyspark|apache-airflow|dbt-core|langchain|openai|anthropic|@(tensorflow|langchain|anthropic-ai)\/.+)$/i;

interface CountedFile {
  path: string;
  lines: number;
}

/** Measures the files as they are in a worktree, committed or not, less those that git ignores. */
export async function measureRepository(worktree: string): Promise<RepositoryFacts> {
  const files = (await countLines(worktree)).filter(({ path }) => !VENDORED_OR_BUILT.test(path));
  const paths = files.map(({ path }) => path);
  const sources = files.filter(({ path }) => languageOf(path) !== undefined);
  const tests = sources.filter(({ path }) => TEST.test(path));
  const manifests = await Promise.all(
    paths
      .filter((path) => isManifest(path) && !TEST.test(path))
      .sort((a, b) => a.split('/').length - b.split('/').length)
      .slice(0, MOST_LISTED)
      .map(async (path) => ({ path, names: await readDependencies(worktree, path) })),
  );
  const packages = manifests.flatMap(({ names }) => names ?? []);
  const isPresent = {
    frontend: sources.some(({ path }) => UI_FILE.test(path)),
    backend: sources.some(({ path }) => SERVER_FILE.test(path)),
    data:
      paths.some((path) => path.endsWith('.ipynb')) ||
      packages.some((name) => ML_PACKAGE.test(name)),
  };
  return {
    commit: (await resolveCommit(worktree, 'HEAD')) ?? null,
    size: sizeOf(linesOf(sources)),
    lines: linesOf(sources),
    source_files: sources.length,
    languages: largestGroups(sources, languageOf).map(({ name, ...size }) => ({
      language: name,
      ...size,
    })),
    folders: largestGroups(sources, (path) => /^[^/]+\//.exec(path)?.[0]).map(
      ({ name, lines }) => ({
        folder: name,
        lines,
      }),
    ),
    test_files: tests.length,
    test_lines: linesOf(tests),
    ci: paths.filter((path) => CI.test(path)).slice(0, MOST_LISTED),
    manifests: manifests.map(({ path, names }) => ({ path, dependencies: names?.length ?? null })),
    areas: (['frontend', 'backend', 'data'] as const).filter((area) => isPresent[area]),
  };
}

/** One git process reads every text file, on all cores, and follows no link. */
async function countLines(worktree: string): Promise<CountedFile[]> {
  const disowned = ['linguist-generated', 'linguist-vendored'].flatMap((attribute) => [
    `:(exclude,attr:${attribute})`,
    `:(exclude,attr:${attribute}=true)`,
  ]);
  const flags = ['-IczE', '--untracked', '--no-recurse-submodules', '--no-color'];
  const search = ['grep', ...flags, '[^[:space:]]', '--', '.', ...disowned];
  const { exitCode, stdout, stderr } = await runGit(worktree, search);
  if (exitCode > 1) throw unavailable('GIT_FAILED', `git grep failed in ${worktree}: ${stderr}`);
  const counts = [...stdout.toString().matchAll(/([^\0]+)\0(\d+)\n/g)];
  return counts.map(([, path = '', lines]) => ({ path, lines: Number(lines) }));
}

function linesOf(files: readonly CountedFile[]): number {
  return sum(files.map(({ lines }) => lines));
}

function largestGroups(files: CountedFile[], nameOf: (path: string) => string | undefined) {
  return [...groupBy(files, ({ path }) => nameOf(path) ?? './')]
    .map(([name, members]) => ({ name, files: members.length, lines: linesOf(members) }))
    .sort((a, b) => b.lines - a.lines)
    .slice(0, MOST_LISTED);
}
