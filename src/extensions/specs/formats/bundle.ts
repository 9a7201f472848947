import { posix } from 'node:path';
import { isRecord } from '../../../kernel/collections.ts';
import { messageOf } from '../../../kernel/errors.ts';
import { decodePercents, lineFinder, parseData, referenceKeys, toReference } from './data-files.ts';
import { brokenSpec, type Location, type ReadFile } from './document.ts';
import { keysAsWritten, valueAt } from './tree.ts';

/** Where a bundle keeps the files that its main file refers to. */
const OTHER_FILES = 'x-files';

/** Deeper than any real spec, and reached at once by a YAML alias that contains itself. */
const DEEPEST = 200;

/** What is under these keys is sample data, where `$ref` is a key like any other. */
const DATA_KEYS = ['example', 'const', 'enum'];

/** A spec's files as one tree, in which every local `$ref` is a pointer from the root. */
export interface Bundle {
  root: Record<string, unknown>;
  /** References to other hosts, which Baton never fetches. */
  remote: { reference: string; keys: string[] }[];
  locate(keys: readonly string[]): Location;
}

interface Link {
  reference: string;
  keys: string[];
  file: string;
  target: string[];
}

export async function bundle(entry: string, read: ReadFile): Promise<Bundle> {
  const links: Link[] = [];
  const remote: Bundle['remote'] = [];
  const homeOf = (file: string) => (file === entry ? [] : [OTHER_FILES, file]);
  const finders = new Map<string, ReturnType<typeof lineFinder>>();
  const locate = (keys: readonly string[]): Location => {
    const [file = entry, ...inner] = keys[0] === OTHER_FILES ? keys.slice(1) : [entry, ...keys];
    const finder = finders.get(file) ?? lineFinder(read(file));
    finders.set(file, finder);
    return { file, line: finder(inner) };
  };

  const rewrite = (reference: string, from: string, keys: string[]): string => {
    const [address = '', fragment = ''] = reference.split('#');
    if (/^([a-z][\w+.-]*:|\/\/)/i.test(address)) remote.push({ reference, keys });
    // A fragment that is no pointer names an anchor, which is for the validator to find.
    else if (fragment === '' || fragment.startsWith('/')) {
      const file = address ? posix.join(posix.dirname(from), decodePercents(address)) : from;
      const target = [...homeOf(file), ...referenceKeys(fragment)];
      links.push({ reference, keys, file, target });
      return toReference(target);
    }
    return reference;
  };

  const copy = (value: unknown, file: string, keys: string[], isData = false): unknown => {
    if (keys.length > DEEPEST) throw brokenSpec({ file }, `it is nested over ${DEEPEST} deep`);
    if (Array.isArray(value))
      return value.map((item, index) => copy(item, file, [...keys, String(index)], isData));
    if (!isRecord(value)) return value;
    const entries = Object.entries(value).map(([key, item]) => {
      if (key === '$ref' && typeof item === 'string' && !isData)
        return [key, rewrite(item, file, [...keys, key])];
      const opensData = DATA_KEYS.includes(key) && keys.at(-1) !== 'properties';
      return [key, copy(item, file, [...keys, key], isData || opensData)];
    });
    return Object.fromEntries(entries);
  };

  const main = copy(await parseData(read(entry), entry), entry, []);
  if (!isRecord(main)) throw brokenSpec({ file: entry, line: 1 }, 'it must hold one object');
  const others = new Map<string, unknown>();
  // Loading a file adds its links to the list, and the loop goes on to those.
  for (const { file, keys, reference } of links) {
    if (file === entry || others.has(file)) continue;
    let text: string;
    try {
      text = read(file);
    } catch (error) {
      throw brokenSpec(locate(keys), `$ref "${reference}" cannot be read: ${messageOf(error)}`);
    }
    others.set(file, withoutIdentity(copy(await parseData(text, file), file, homeOf(file))));
  }

  const root = others.size === 0 ? main : { ...main, [OTHER_FILES]: Object.fromEntries(others) };
  const dangling = links.find(({ target }) => valueAt(root, target) === undefined);
  if (dangling)
    throw brokenSpec(locate(dangling.keys), `$ref "${dangling.reference}" points at nothing`);
  return { root, remote, locate: (keys) => locate(keysAsWritten(root, keys)) };
}

/** An `$id` would make a validator read the rewritten pointers as relative to that file again. */
function withoutIdentity(document: unknown): unknown {
  if (!isRecord(document)) return document;
  const { $id, $schema, ...rest } = document;
  return rest;
}
