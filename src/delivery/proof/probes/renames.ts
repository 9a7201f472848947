import { posix } from 'node:path';
import { type Change, type ChangedFile, sourcesOf } from '../change.ts';
import type { Inventory } from '../inventory.ts';
import { pairOff } from '../pairing.ts';
import { definitionsIn } from '../source/functions.ts';
import { type Language, readSource, type Source, unformatted } from '../source/lexing.ts';
import type { Overlay } from './trees.ts';

/** Something of the product's that a test may refer to by name. */
interface Declaration {
  name: string;
  path: string;
  /** The code that follows the name, by which it is known again under another. */
  opening: string;
}

/** What became of the product's names and files. */
interface Renames {
  names: Map<string, string>;
  /** The words by which an import refers to a file or folder that code has left. */
  formerPlaces: Set<string>;
  folderMoves: Set<string>;
}

const NAME = /(?<![\w$])[A-Za-z_$][\w$]*/g;
const TYPE_OR_CONSTANT =
  /(?<=\b(?:class|struct|enum|trait|interface|type|module) |^(?:export |pub )?(?:const|let|var|static) )[\w$]+|^\w+(?= =)/gm;

const IMPORTS: Record<Language, RegExp> = {
  javascript: /^import\b[^;"]{0,2000}" *";?|^(?:const|let|var) [^=;]{1,2000}= require\(" *"\);?/gm,
  python: /^(?:from \S+ )?import (?:\([^()]*\)|.*)/gm,
  go: /^(?:import (?:\([^()]*\)|.*)|package .*)/gm,
  rust: /^use [^;]{0,2000};/gm,
  java: /^(?:import|package) .*/gm,
  ruby: /^require(?:_relative)? .*/gm,
};

/**
 * The old tests as they would read if they had been written for the product's new names and places.
 * Only names and imports are changed, so all that the tests expect is still asked of the new code.
 */
export function followRenames(
  oldTests: Overlay,
  change: Change,
  inventory: Inventory,
  request: string,
): Overlay {
  const renames = findRenames(change, request);
  const followed = new Map(oldTests);
  for (const file of change.files) {
    const restored = oldTests.get(file.path);
    const successor = file.after ? file : successorOf(file, change, inventory, renames);
    if (!restored || !successor) continue;
    const text = 'text' in restored ? restored.text : file.before?.text;
    const old = text === undefined ? undefined : readSource(file.path, text);
    const current = successor.after?.source;
    const rewritten = old && current ? rewrite(old, current, renames) : text;
    const isSame = rewritten === undefined || rewritten === text;
    const replacement = isSame ? restored : { mode: restored.mode, text: rewritten };
    followed.delete(file.path);
    // It keeps its old name, because that is known to be one that the checks run.
    followed.set(posix.join(posix.dirname(successor.path), posix.basename(file.path)), replacement);
  }
  return followed;
}

function findRenames({ files }: Change, request: string): Renames {
  const code = files.filter(({ role }) => role === 'code');
  const declaredOn = (side: 'before' | 'after') => sourcesOf(code, side).flatMap(declarationsIn);
  const { pairs } = pairOff(declaredOn('before'), declaredOn('after'), [
    ({ name, path }) => `${path}\0${name}`,
    ({ name }) => name,
    ({ opening }) => opening,
    ({ path }) => path,
  ]);
  const renamed = pairs.filter(({ before, after }) => before.name !== after.name);
  const deleted = new Set(code.flatMap(({ path, after }) => (after ? [] : path)));
  const asked = new Set(request.match(NAME));
  // A file that stays has to go on exporting what it did, unless the task names what is to leave it.
  const moved = pairs.filter(
    ({ before, after }) =>
      before.path !== after.path && (deleted.has(before.path) || asked.has(before.name)),
  );
  const places = moved.flatMap(({ before, after }) => {
    const { name: stem, dir } = posix.parse(before.path);
    return [stem, ...differenceOf(dir, posix.dirname(after.path))[0]];
  });
  return {
    names: new Map(renamed.map(({ before, after }) => [before.name, after.name])),
    formerPlaces: new Set(places),
    folderMoves: new Set(moved.map(({ before, after }) => folderMove(before.path, after.path))),
  };
}

function declarationsIn(source: Source): Declaration[] {
  const { code, path } = source;
  const others = [...code.matchAll(TYPE_OR_CONSTANT)].map(({ 0: name, index: at }) => ({
    name,
    at,
  }));
  const byPlace = new Map([...others, ...definitionsIn(source)].map(({ name, at }) => [at, name]));
  return [...byPlace].map(([at, name]) => {
    const rest = code.slice(at + name.length, at + name.length + 200);
    return { name, path, opening: unformatted(rest).slice(0, 40) };
  });
}

/** The folders of each path that lie between those with which both start and end. */
function differenceOf(from: string, to: string): [string[], string[]] {
  const [left = [], right = []] = [from, to].map(
    (path) => path.match(/(?<![^/])[^/]*[^/.]/g) ?? [],
  );
  for (const end of [0, -1]) {
    while (left.length > 0 && left.at(end) === right.at(end)) {
      left.splice(end, 1);
      right.splice(end, 1);
    }
  }
  return [left, right];
}

function folderMove(from: string, to: string): string {
  return JSON.stringify(differenceOf(posix.dirname(from), posix.dirname(to)));
}

/** The new file that a deleted one became: by going where its code went, or by taking a new name. */
function successorOf(
  { path }: ChangedFile,
  { files }: Change,
  { pairs }: Inventory,
  { folderMoves }: Renames,
): ChangedFile | undefined {
  const heir = pairs.find(({ before }) => before.source.path === path)?.after.source.path;
  return files.find(
    (file) =>
      file.role === 'test' &&
      !file.before &&
      (file.path === heir || posix.basename(file.path) === posix.basename(path)) &&
      (posix.dirname(file.path) === posix.dirname(path) ||
        folderMoves.has(folderMove(path, file.path))),
  );
}

function rewrite(old: Source, current: Source, { names, formerPlaces }: Renames): string {
  const used = new Set(current.code.match(NAME));
  const text = old.text.replace(NAME, (name, offset) => {
    const renamed = names.get(name);
    return renamed && used.has(renamed) && old.code.startsWith(name, offset) ? renamed : name;
  });
  const { removed, added } = pairOff(importsIn(readSource(old.path, text)), importsIn(current), [
    ({ statement }) => unformatted(statement),
  ]);
  const outdated = removed.filter(({ statement }) =>
    statement.match(/[\w-]+/g)?.some((word) => formerPlaces.has(word)),
  );
  if (added.length === 0) return text;
  const imports = added.map(({ statement }) => statement).join('\n');
  return outdated.reduceRight(
    (result, { statement, start }, index) =>
      result.slice(0, start) +
      (index === 0 ? imports : '') +
      result.slice(start + statement.length),
    text,
  );
}

function importsIn(source: Source | undefined): { statement: string; start: number }[] {
  if (!source) return [];
  return [...source.code.matchAll(IMPORTS[source.language])].map(({ 0: found, index: start }) => ({
    statement: source.text.slice(start, start + found.length),
    start,
  }));
}
