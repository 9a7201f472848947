import { posix } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { parse as parseToml, patch as patchToml } from '@decimalturn/toml-patch';
import { applyEdits, modify, parse as parseJson } from 'jsonc-parser';
import { isRecord, unique, valueAt } from '../../../kernel/collections.ts';
import { spansBetween, splice } from '../../../kernel/spans.ts';
import { documentationIn, examplesIn, testItemsIn } from '../source/embedded-tests.ts';
import { pastClosing, type Source, type Span, textOf } from '../source/lexing.ts';

/** For manifests that parse into data: the paths of the keys that are harness, joined by `/`. */
const HARNESS_KEYS: [name: RegExp, keys: RegExp][] = [
  [
    /^package\.json$/,
    /^(scripts|config|jest|vitest|mocha|ava|tap|jasmine|nyc|c8|tsd|eslint\w+|prettier|xo|standard|babel)$/,
  ],
  // Targets, libraries and aliases are left alone, because new code may need them in order to build.
  [
    /^[tj]sconfig/,
    /^(extends|exclude|include|files|compilerOptions\/(strict\w*|no[A-Z]\w*|allowU\w+|skip\w+|checkJs|exact\w+|useUnknown\w+|alwaysStrict))$/,
  ],
  [
    /^pyproject\.toml$/,
    /^tool\/(pytest|coverage|mypy|ruff|(based)?pyright|ty|black|isort|flake8|pylint|bandit|tox|poe|taskipy|(pdm|hatch\/envs\/[^/]+)\/scripts)$/,
  ],
  [
    /^Cargo\.toml$/,
    /^(test|(workspace\/)?lints|profile\/(dev|test)|package\/autotests|lib\/(test|doctest|harness))$/,
  ],
];

const SETUP_SECTION =
  /^\[(?:tool:pytest|flake8|mypy|coverage:|isort|pycodestyle|pylint|aliases).*(?:\n(?!\[).*)*\n?/gm;
const POM_ELEMENT = /<(profiles|build|skipTests|maven\.test\.[\w.]+|[\w.]+\.skip)>/g;
const GRADLE_BLOCK = /^(?:test|check|tasks\b(?=.*[Tt]est).*|jacoco\w*|checkstyle|spotless) ?\{/gm;

/** `into`, with the harness that `from` has in place of its own. Its dependencies stay as they are. */
export function graftHarness(path: string, from: string, into: string): string {
  const name = posix.basename(path);
  const keys = HARNESS_KEYS.find(([pattern]) => pattern.test(name))?.[1];
  if (keys)
    return name.endsWith('.toml') ? graftToml(keys, from, into) : graftJson(keys, from, into);
  if (name === 'setup.cfg') return graftSpans(from, into, (text) => spansOf(text, SETUP_SECTION));
  if (name === 'pom.xml') return graftPom(from, into);
  return graftSpans(from, into, (text) =>
    spansOf(text, GRADLE_BLOCK).map(({ start, end }) => ({
      start,
      end: pastClosing(text, end - 1),
    })),
  );
}

interface Edit {
  path: string[];
  value: unknown;
}

function editsOf(keys: RegExp, from: unknown, into: unknown, path: string[] = []): Edit[] {
  if (keys.test(path.join('/')))
    return isDeepStrictEqual(from, into) ? [] : [{ path, value: from }];
  const names = unique([from, into].flatMap((side) => (isRecord(side) ? Object.keys(side) : [])));
  return names.flatMap((name) =>
    editsOf(keys, valueAt(from, name), valueAt(into, name), [...path, name]),
  );
}

/** An edit that keeps the layout parses the whole text again. */
const MOST_EDITS_IN_PLACE = 100;

function graftJson(keys: RegExp, from: string, into: string): string {
  const formattingOptions = { insertSpaces: true, tabSize: 2 };
  // Through JSON, so that all objects have the same prototype and compare as equal.
  const read = (text: string): unknown => JSON.parse(JSON.stringify(parseJson(text) ?? {}));
  const data = read(into);
  const edits = editsOf(keys, read(from), data);
  if (edits.length > MOST_EDITS_IN_PLACE && isRecord(data)) {
    for (const { path, value } of edits) setAt(data, path, value);
    return `${JSON.stringify(data, null, 2)}\n`;
  }
  return edits.reduce(
    (text, { path, value }) => applyEdits(text, modify(text, path, value, { formattingOptions })),
    into,
  );
}

function graftToml(keys: RegExp, from: string, into: string): string {
  const data: Record<string, unknown> = parseToml(into);
  const edits = editsOf(keys, parseToml(from), data);
  for (const { path, value } of edits) setAt(data, path, value);
  return edits.length === 0 ? into : patchToml(into, data);
}

function setAt(
  table: Record<string, unknown>,
  [key = '', ...rest]: string[],
  value: unknown,
): void {
  const inner = table[key] ?? {};
  if (rest.length > 0 && isRecord(inner)) setAt(inner, rest, value);
  const result = rest.length > 0 ? inner : value;
  const isEmptied = rest.length > 0 && isRecord(result) && Object.keys(result).length === 0;
  if (result === undefined || isEmptied) delete table[key];
  else table[key] = result;
}

function graftPom(from: string, into: string): string {
  const elementsIn = (text: string) => spansBetween(text, POM_ELEMENT, /<\/([\w.]+)>/g);
  const partsOf = (text: string) => elementsIn(text).map((span) => textOf(text, span));
  if (isDeepStrictEqual(partsOf(from), partsOf(into))) return into;
  const isSection = (part: string) => /^<(build|profiles)>/.test(part);
  const sections = partsOf(from).filter(isSection);
  const properties = partsOf(from).filter((part) => !isSection(part));
  const removals = elementsIn(into).map((span) => ({ ...span, text: '' }));
  return splice(into, removals)
    .replace('</properties>', (end) => properties.join('') + end)
    .replace('</project>', (end) => sections.join('\n') + end);
}

function spansOf(text: string, pattern: RegExp): Span[] {
  return [...text.matchAll(pattern)].map(({ 0: found, index }) => ({
    start: index,
    end: index + found.length,
  }));
}

function graftSpans(from: string, into: string, find: (text: string) => Span[]): string {
  const parts = find(from).map((span) => textOf(from, span).trim());
  const own = find(into);
  const ownParts = own.map((span) => textOf(into, span).trim());
  return isDeepStrictEqual(parts, ownParts) ? into : replaceAll(into, own, parts);
}

/** Puts the parts where the last of the spans was, or else at the end, and removes the spans. */
function replaceAll(text: string, spans: Span[], parts: string[]): string {
  const last = spans.at(-1) ?? { start: text.length, end: text.length };
  const edits = [
    ...spans.slice(0, -1).map((span) => ({ ...span, text: '' })),
    { ...last, text: parts.map((part) => `\n${part}\n`).join('') },
  ];
  return splice(text, edits);
}

/** A source file's test items, such as Rust's `mod tests`, each as its text. */
export function testItemTexts(source: Source | undefined): string[] {
  return source ? testItemsIn(source).map((span) => textOf(source.text, span)) : [];
}

/** `into`, with these test items in place of its own. */
export function graftTestItems(items: string[], into: Source): string {
  if (isDeepStrictEqual(items, testItemTexts(into))) return into.text;
  return replaceAll(into.text, testItemsIn(into), items);
}

/** `into`, with the documentation that `from` has wherever that holds a line of example that it lacks. */
export function graftExamples(from: Source, into: Source): string {
  const linesIn = (source: Source, span: Span) =>
    examplesIn(source, span).map((line) => line.replace(/\s+/g, '').replaceAll('"', "'"));
  const own = new Map(documentationIn(into).map((span) => [span.owner, span]));
  const edits = documentationIn(from).flatMap((span) => {
    const counterpart = own.get(span.owner);
    if (!counterpart) return [];
    const [wanted, held] = [linesIn(from, span), linesIn(into, counterpart)];
    // An expected result belongs to the line before it, so lines are compared in pairs.
    const pairs = (lines: string[]) =>
      lines.map((line, index) => (line.startsWith('>>>') ? line : lines[index - 1] + line));
    const heldPairs = new Set(pairs(held));
    const isKept = pairs(wanted).every((pair) => heldPairs.has(pair));
    return isKept ? [] : { ...counterpart, text: textOf(from.text, span) };
  });
  return splice(into.text, edits);
}
