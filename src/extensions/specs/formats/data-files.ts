import {
  isMap,
  isNode,
  isScalar,
  isSeq,
  LineCounter,
  type Pair,
  parseDocument,
  type YAMLMap,
} from 'yaml';
import { groupBy } from '../../../kernel/collections.ts';
import { parseJson, parseYaml } from '../../../kernel/documents.ts';

export function parseData(text: string, file: string): Promise<unknown> {
  return /\.json$/i.test(file) ? parseJson(text, file) : parseYaml(text, file);
}

/** Tells the line of the value at some keys, or of the nearest one above it that exists. */
export function lineFinder(text: string): (keys: readonly string[]) => number {
  // JSON is YAML, so one parser with positions serves both.
  const lineCounter = new LineCounter();
  const { contents } = parseDocument(text, { lineCounter, uniqueKeys: false });
  // A spec may have a finding for each of a map's thousands of keys.
  const indexes = new Map<YAMLMap, Map<string | undefined, Pair[]>>();
  const pairAt = (map: YAMLMap, name: string) => {
    const index =
      indexes.get(map) ??
      groupBy(map.items, ({ key }) => (isScalar(key) ? String(key.value) : undefined));
    indexes.set(map, index);
    return index.get(name)?.[0];
  };
  return (keys) => {
    let node: unknown = contents;
    let marker: unknown = contents;
    for (const key of keys) {
      const pair = isMap(node) ? pairAt(node, key) : undefined;
      node = isSeq(node) ? node.items[Number(key)] : pair?.value;
      if (node === undefined) break;
      marker = pair?.key ?? node;
    }
    return lineCounter.linePos((isNode(marker) && marker.range?.[0]) || 0).line;
  };
}

/** The keys of a JSON Pointer such as `/paths/~1users`. */
export function pointerKeys(pointer: string): string[] {
  const steps = pointer.split('/').slice(1);
  return steps.map((step) => step.replaceAll('~1', '/').replaceAll('~0', '~'));
}

/** The keys of a reference such as `#/paths/~1users~1%7Bid%7D`. */
export function referenceKeys(reference: string): string[] {
  return pointerKeys(decodePercents(reference));
}

export function toReference(keys: readonly string[]): string {
  const steps = keys.map((key) => encodeURI(key.replaceAll('~', '~0').replaceAll('/', '~1')));
  return ['#', ...steps].join('/');
}

export function decodePercents(text: string): string {
  try {
    return decodeURIComponent(text);
  } catch {
    // People write a bare % too.
    return text;
  }
}
