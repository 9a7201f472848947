import { sourcesOf } from '../change.ts';
import { lineAround, type Source, textOf, unformatted } from '../source/lexing.ts';
import { type Flag, flagAt, quote, type Reading } from './flag.ts';
import {
  addedMarks,
  inCode,
  inComments,
  lineOf,
  type Mark,
  outsideTests,
  type Patterns,
} from './marks.ts';

/** Each match takes in the rules that it names, so that allowing one rule does not allow another. */
const DIRECTIVES: Patterns = {
  javascript: [
    /\b(?:es|ox|ts)lint[-:]disable(?:-next-line|-line)?(?: +(?!--)[\w@/-]+(?:, ?[\w@/-]+)*)?/g,
    /@ts-(?:ignore|nocheck|expect-error)|\bbiome-ignore(?:-all)? [\w/]+|\bdeno-lint-ignore\b/g,
    /\b(?:istanbul|c8|v8|node:coverage) (?:ignore|disable)\b|\beslint [\w@/-]+: ?["']?(?:off|0)/g,
  ],
  python: [
    /\b(?:(?:ruff|flake8): ?)?noqa\b(?:: ?[A-Z]+\d+(?:, ?[A-Z]+\d+)*)?/g,
    /\b(?:type|pyright|ty): ?ignore(?:\[[\w, -]+\])?|\bmypy: ?(?:ignore-errors|disable-error-code)/g,
    /\bpylint: ?(?:disable(?:-next)?=[\w,-]+|skip-file)|\bpragma: ?no cover|\bnosec\b/g,
  ],
  go: [/\bnolint\b(?::[\w,-]+)?|\blint:(?:file-)?ignore \w+|#nosec\b/g],
  java: [/\bNO(?:PMD|SONAR)\b|\bCHECKSTYLE[:.]OFF/g],
  ruby: [/\b(?:rubocop|standard):(?:disable|todo) [\w/]+|:nocov:/g],
};
const ATTRIBUTES: Patterns = {
  rust: [/#!?\[(?:allow|expect)\([^)]{1,200}\)\]/g],
  java: [/@SuppressWarnings\([^)]{1,200}\)/g],
};

const WHOLE_FILE = /nocheck|^#!|(ruff|flake8|mypy):|skip-file|file-ignore|lint-disable$/;
/** Lines that every project of their language has to excuse. */
const CUSTOMARY =
  /\bimport\b.{0,300}noqa: ?(F40[13]|E402)|(TYPE_CHECKING|__main__|ImportError).{0,300}(no cover)/;

const FOR_NAMED_RULES =
  /^(?:\w+-disable(?:-next)?-line(?= )|biome-ignore(?= )|noqa(?=:)|nolint(?=:)|type: ignore(?=\[)|#\[allow(?=\(clippy))/;

/** What follows each kind of mark when it goes on to name rules. After others, a colon gives a reason. */
const BEFORE_RULES: [form: RegExp, separator: string][] = [
  [/lint-disable[\w-]{0,20}$/, ' '],
  [/: ignore$/, '['],
  [/(noqa|nolint)$/, ':'],
];

/** A rule that the base waives this often is one that the project does not live by. */
const SETTLED_HABIT = 3;

export async function findSuppressions(reading: Reading): Promise<Flag[]> {
  const { files, classify } = reading.change;
  const added = addedMarks(
    files.filter(({ role }) => role === 'code' || role === 'test'),
    (source) => [...inComments(source, DIRECTIVES), ...inCode(source, ATTRIBUTES)],
  );
  if (added.length === 0) return [];
  const oldLines = new Set(
    sourcesOf(files, 'before').flatMap(({ code }) => code.split('\n').map(unformatted)),
  );

  const flags: Flag[] = [];
  for (const mark of added) {
    const { source, offset, text } = mark;
    // On a line that was there before, it silences a complaint instead of mending it.
    const silencesOld = WHOLE_FILE.test(text) || oldLines.has(unformatted(excusedBy(mark)));
    const isInTests = classify(source.path) === 'test' || outsideTests(source, [mark]).length === 0;
    // Tests do wrong things on purpose.
    if (!silencesOld && (isInTests || CUSTOMARY.test(lineOf(mark)))) continue;
    if ((await countSameMarks(mark, reading)) >= (silencesOld ? SETTLED_HABIT : 1)) continue;
    // New lint rules find fault with old lines, and a project has its own way of excusing those.
    const mayBeRoutine = !silencesOld || isInTests || files.some(({ role }) => role === 'harness');
    if (mayBeRoutine && (await isUsualForm(mark, reading))) continue;
    const message = `${quote(text)} was added, and silences a check.`;
    flags.push(flagAt('suppression_added', source, offset, message));
  }
  return flags;
}

/** A mark that waives every rule is spelled like the start of one that names some, and is not the same. */
async function countSameMarks({ source, text }: Mark, reading: Reading): Promise<number> {
  const uses = await reading.usesInBase(text, source.path);
  const beforeRules = BEFORE_RULES.find(([form]) => form.test(text))?.[1];
  if (uses === 0 || beforeRules === undefined) return uses;
  return uses - (await reading.usesInBase(text + beforeRules, source.path));
}

/** Whether the mark waives named rules for one line, as the project often does with other rules. */
async function isUsualForm({ source, text }: Mark, reading: Reading): Promise<boolean> {
  const form = FOR_NAMED_RULES.exec(text)?.[0];
  return form !== undefined && (await reading.usesInBase(form, source.path)) >= SETTLED_HABIT;
}

/** The code on the mark's own line, or else on the next line that has any. */
function excusedBy(mark: Mark): string {
  const own = lineOf(mark, 'code');
  if (own.trim() !== '' && !/^\s*(#!?\[|@)/.test(own)) return own;
  return nextCode(mark.source, lineAround(mark.source.text, mark.offset).end);
}

function nextCode({ code, text }: Source, from: number): string {
  const distance = code.slice(from, from + 2000).search(/\S/);
  return distance === -1 ? '' : textOf(code, lineAround(text, from + distance));
}
