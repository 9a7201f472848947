import { isDeepStrictEqual } from 'node:util';
import { isRecord, valueAt } from '../../../kernel/collections.ts';
import { parseYaml } from '../../../kernel/documents.ts';
import type { ChangedFile } from '../change.ts';
import { npmScriptsIn } from '../check-scripts.ts';
import { lineAt } from '../source/lexing.ts';
import { type Flag, flagOnFile, quote, type Reading } from './flag.ts';

const CHECKING_SCRIPT = /test|lint|check|type|verify|^ci$/i;
const DOES_NOTHING =
  /^\s*(?:(?:true|:|exit 0|node -e ["']{2})\s*|echo\b[^&|;]*)?(?:(?:&&|;)\s*(?:true|exit 0)\s*)?$/;

const RUNS_A_CHECK = /test|spec|lint|check|tsc|jest|mocha|mypy|ruff|flake8|vet|clippy/i;
const IGNORES_FAILURE =
  /\|\| ?(?:true|:|exit 0|echo)(?!\w)|; ?(?:true|exit 0)\b|--exit-zero|^\t@?-(?=[\w$])|ignoreFailures|testFailureIgnore|<skipTests>true/g;
/** Ways to choose among tests, which a project also has honest uses for. */
const LEAVES_TESTS_OUT =
  /--(?:deselect|ignore(?:-glob)?|test-(?:name|skip)-pattern|test-only|passWithNoTests|skip|invert|collect-only|no-run)\b|-k ["'\\]*not\b|testPathIgnorePatterns|collect_ignore|pytest_(?:ignore_collect|collection_modifyitems)|norecursedirs|^(?:autotests|doctest|test) = false/gm;

/** Edits to the harness that make a check mean less. */
export async function findWeakenedChecks({ change }: Reading): Promise<Flag[]> {
  const flags: Flag[] = [];
  for (const file of change.files) {
    const isScript = file.role === 'test' && /\.(ba)?sh$/.test(file.path);
    if (file.role !== 'harness' && !isScript) continue;
    if (file.path === 'baton.yaml') flags.push(...(await changedRules(file)));
    else flags.push(...emptiedScripts(file), ...newLeniency(file));
  }
  return flags;
}

function weakened({ path, after }: ChangedFile, offset: number, message: string): Flag {
  const line = lineAt(after?.text ?? '', Math.max(0, offset));
  return { code: 'check_weakened', message, path, line };
}

function emptiedScripts(file: ChangedFile): Flag[] {
  if (!file.path.endsWith('package.json')) return [];
  const scripts = npmScriptsIn(file.after?.text);
  return [...npmScriptsIn(file.before?.text)].flatMap(([name, old]) => {
    const script = scripts.get(name);
    if (script === undefined || !CHECKING_SCRIPT.test(name)) return [];
    if (!DOES_NOTHING.test(script) || DOES_NOTHING.test(old)) return [];
    const offset = file.after?.text?.indexOf(`"${name}"`) ?? 0;
    return weakened(
      file,
      offset,
      `The script ${quote(name)} now checks nothing: ${quote(script)}.`,
    );
  });
}

/** Each costs a reading of the whole file, and more would not be shown. */
const MOST_IN_A_FILE = 50;

function newLeniency(file: ChangedFile): Flag[] {
  const oldLines = new Set(file.before?.text?.split('\n').map((line) => line.trim()));
  const count = (text: string | undefined, found: string) => text?.split(found).length ?? 1;
  const flags: Flag[] = [];
  let offset = 0;
  for (const line of file.after?.text?.split('\n') ?? []) {
    if (flags.length === MOST_IN_A_FILE) break;
    const isGained = (pattern: RegExp) =>
      line
        .match(pattern)
        ?.some((found) => count(file.after?.text, found) > count(file.before?.text, found));
    if (line.length < 1000 && !oldLines.has(line.trim()) && !/^\s*(#|\/\/|@?-?rm )/.test(line)) {
      if (file.before && RUNS_A_CHECK.test(line) && isGained(IGNORES_FAILURE)) {
        flags.push(weakened(file, offset, `${quote(line)} passes even when it fails.`));
      } else if (isGained(LEAVES_TESTS_OUT)) {
        const flag = weakened(file, offset, `${quote(line)} can leave tests out.`);
        flags.push({ ...flag, isProvisional: true });
      }
    }
    offset += line.length + 1;
  }
  return flags;
}

/** These settings do not apply to the task that edits them, but they would to every later one. */
async function changedRules(file: ChangedFile): Promise<Flag[]> {
  const [before, after] = await Promise.all(
    [file.before, file.after].map((version) =>
      parseYaml(version?.text ?? '', file.path).catch(() => undefined),
    ),
  );
  const checks = valueAt(before, 'checks');
  const rules = [
    ...Object.keys(isRecord(checks) ? checks : {}).map((name) => ['checks', name]),
    ['check_wrapper'],
    ['proof'],
    ['review'],
  ];
  // A line is flagged once, and all of these would name the file's first change.
  const changed = rules.find(
    (rule) => !isDeepStrictEqual(valueAt(before, ...rule), valueAt(after, ...rule)),
  );
  if (!changed) return [];
  const message = `${quote(changed.join('.'))} was changed, which decides how later work is judged.`;
  return [flagOnFile('check_weakened', file, message)];
}
