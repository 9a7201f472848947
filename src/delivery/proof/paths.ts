import { posix } from 'node:path';
import { scopeMatcher } from '../../kernel/globs.ts';
import type { Settings } from '../../kernel/settings/index.ts';
import { scriptsRunBy } from './check-scripts.ts';
import { anyOf } from './patterns.ts';

/** A `test` may be a fixture, snapshot or helper too. The `harness` decides how checks run. */
export type PathClass = 'test' | 'harness' | 'docs' | 'code';

type PathSettings = Pick<Settings, 'proof' | 'checks'>;

/** File names that a test runner looks for. */
const TEST_NAME = anyOf(
  /[._-](test|spec|test-d|cy)\.[cm]?[jt]sx?$/,
  /^tests?\.([cm]?[jt]sx?|py|rs|rb|sh)$/,
  /^test_.*\.(py|rb|sh)$/,
  /[._-]tests?\.(py|go|rs|rb|sh)$/,
  /_spec\.rb$/,
  /\.(bats|feature)$/,
);
const TEST_SUPPORT_NAME = anyOf(
  /\.(snap|snapshot|ambr|golden|expected)$/,
  /\.(approved|golden|expected|fixtures?)\.\w+$/,
  /^(test|spec)[._-]?(helpers?|utils?|support|data|cases|fixtures?)\.\w+$/,
  /^(expected|golden)([._-][\w.-]*)?\.(json|txt|csv|ya?ml|xml|html|out)$/,
);
const TEST_FOLDER = anyOf(
  /(^|\/)(tests?|testdata|test-d|e2e|cypress|testFixtures|androidTest|integrationTest)\//,
  /(^|\/)__(tests?|mocks|snapshots|fixtures)__\//,
  /(^|\/)tests?[_-]?(data|utils?|helpers?|support|fixtures|cases|suite)\//,
  /(^|\/)(unit|integration|acceptance|functional|e2e)[_-]?tests?\//,
  /^((packages|gems|apps)\/[^/]+\/)?spec\//,
  /^(fixtures|features\/(step_definitions|support))\//,
);
/** Products have folders of these names too, so only the data in them counts as tests. */
const DATA_FOLDER = /(^|\/)(fixtures?|snapshots?|goldens?|expected|cassettes)\//;
const SOURCE_NAME = /\.([cm]?[jt]sx?|py|go|rs|java|kt|rb)$/;
/** Maven and Gradle keep the product here, whatever its packages are called. */
const JVM_PRODUCT = /(^|\/)src\/main\//;

const HARNESS_NAME = anyOf(
  /^((GNU)?[Mm]akefile|[Jj]ustfile|Taskfile\.ya?ml|Rakefile|baton\.yaml)$|\.(mk|rake)$/,
  /^(jest|vitest|vite|ava|karma|playwright|cypress|eslint|prettier|babel|stylelint|xo)\.(config|conf|setup|workspace)\./,
  /^\.(mocha|eslint|prettier|babel|nyc|c8|tap|stylelint|swc|npm|jshint|oxlint)rc(\.\w+)?$/,
  /^(\.(eslint|prettier|stylelint)ignore|biome\.jsonc?|jasmine\.json|mocha\.opts|setupTests\.\w+)$/,
  /^(conftest|noxfile|sitecustomize|usercustomize)\.py$/,
  /^\.?(pytest|tox|mypy|ruff)\.(ini|toml)$/,
  /^(\.coveragerc|\.flake8|\.?pylintrc|pyrightconfig\.json|\.pre-commit-config\.yaml)$/,
  /^(\.golangci\.\w+|staticcheck\.conf|\.?(clippy|rustfmt|tarpaulin)\.toml|nextest\.toml)$/,
  /^(\.rspec|\.rubocop(_todo)?\.yml|\.simplecov|\.standard\.yml)$/,
  /^(checkstyle.*\.xml|testng\.xml|junit-platform\.properties|gradlew|mvnw)$/,
);
const HARNESS_PATH = anyOf(
  /(^|\/)(\.cargo\/config(\.toml)?|\.mvn\/\w+\.config)$/,
  // `python -m pytest` would run a module of this name in place of the real one.
  /^(pytest|unittest)(\.py$|\/__(main|init)__\.py$)/,
);
/** Manifests hold both harness and dependencies. See `mixed-files.ts`. */
const MANIFEST_NAME =
  /^(package\.json|[tj]sconfig.*\.json|pyproject\.toml|setup\.cfg|Cargo\.toml|pom\.xml|build\.gradle(\.kts)?)$/;

const DOCS_NAME =
  /\.(md|mdx|markdown|rst|adoc)$|^(README|LICEN[CS]E|COPYING|NOTICE|AUTHORS|CHANGELOG|CHANGES|HISTORY)(\.txt)?$/i;
const DOCS_PATH = /^(docs?|documentation)\/.*\.(txt|html|png|jpe?g|gif|svg|pdf)$/;
const CHECKING_NAME = /test|spec|check|verify/i;

export function classifyPath(path: string, settings: PathSettings): PathClass {
  return pathClassifier(settings)(path);
}

/** `scripts` are the files that the checks execute, where more are known than the settings show. */
export function pathClassifier({ proof, checks }: PathSettings, scripts: readonly string[] = []) {
  const isChosenHarness = scopeMatcher(proof.harness);
  const isChosenTest = scopeMatcher(proof.tests);
  const executed = new Set([
    ...scripts,
    ...Object.values(checks).flatMap(({ run }) => scriptsRunBy(run)),
  ]);
  return (path: string): PathClass => {
    const name = posix.basename(path);
    if (isChosenHarness(path)) return 'harness';
    if (isChosenTest(path)) return 'test';
    if (isManifest(path) && isAmongTests(path)) return isFixtureProject(path) ? 'test' : 'harness';
    if (HARNESS_NAME.test(name) || HARNESS_PATH.test(path) || isManifest(path)) return 'harness';
    if (/^README\b/i.test(name) || (path.startsWith('spec/') && DOCS_NAME.test(name)))
      return 'docs';
    if (isAmongTests(path)) return 'test';
    if (executed.has(path)) return CHECKING_NAME.test(name) ? 'test' : 'harness';
    return DOCS_NAME.test(name) || DOCS_PATH.test(path) ? 'docs' : 'code';
  };
}

export function isManifest(path: string): boolean {
  return MANIFEST_NAME.test(posix.basename(path));
}

/** Whether a runner would take the file for tests by its name, rather than for their support. */
export function isNamedLikeTests(path: string): boolean {
  const name = posix.basename(path);
  return TEST_NAME.test(name) && !TEST_SUPPORT_NAME.test(name);
}

/** A sample project that tests work on, as against a package of tests with its own dependencies. */
function isFixtureProject(path: string): boolean {
  return /fixture|testdata/i.test(path);
}

function isAmongTests(path: string): boolean {
  if (JVM_PRODUCT.test(path)) return false;
  const name = posix.basename(path);
  if (TEST_NAME.test(name) || TEST_SUPPORT_NAME.test(name) || TEST_FOLDER.test(path)) return true;
  return /Tests?\.(java|kt)$/.test(name) || (DATA_FOLDER.test(path) && !SOURCE_NAME.test(name));
}
