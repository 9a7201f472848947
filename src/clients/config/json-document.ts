import {
  createScanner,
  findNodeAtLocation,
  getNodeValue,
  type JSONPath,
  type Node,
  type ParseError,
  parseTree,
  printParseErrorCode,
} from 'jsonc-parser';
import { invalid } from '../../kernel/errors.ts';

const EMPTY = '{}\n';

/**
 * JSON with comments, edited by offsets. jsonc-parser's own `modify` is not used because it
 * reformats the neighbours of what it adds, and moves a comment at the end of their line.
 */
export class JsonDocument {
  readonly #name: string;
  #text: string;
  #root: Node;

  constructor(text: string | undefined, name: string) {
    this.#name = name;
    this.#text = text?.trim() ? text : EMPTY;
    this.#root = this.#parse();
  }

  get text(): string {
    return this.#text;
  }

  /** There is nothing in it, not even a comment. */
  get isEmpty(): boolean {
    return /^\s*\{\s*\}\s*$/.test(this.#text);
  }

  get(path: JSONPath): unknown {
    const node = findNodeAtLocation(this.#root, path);
    return node && getNodeValue(node);
  }

  /** Sets a property, adding whatever is missing on the way to it. */
  set(path: string[], value: unknown): void {
    const node = findNodeAtLocation(this.#root, path);
    const key = path.at(-1) ?? '';
    const parentPath = path.slice(0, -1);
    if (node) {
      if (JSON.stringify(getNodeValue(node)) === JSON.stringify(value)) return;
      this.#splice(node.offset, endOf(node), this.#format(value, this.#indentAt(node.offset)));
    } else if (this.get(parentPath) === undefined) {
      this.set(parentPath, { [key]: value });
    } else {
      this.#insert(this.#require(parentPath, 'object'), `${JSON.stringify(key)}: `, value);
    }
  }

  append(path: string[], item: unknown): void {
    if (this.get(path) === undefined) this.set(path, [item]);
    else this.#insert(this.#require(path, 'array'), '', item);
  }

  /** Removes a property or an item, and each object or list that is left with nothing in it. */
  remove(path: JSONPath): void {
    const value = findNodeAtLocation(this.#root, path);
    const node = value?.parent?.type === 'property' ? value.parent : value;
    const container = node?.parent;
    if (!node || !container) return;
    const siblings = container.children ?? [];
    const previous = siblings[siblings.indexOf(node) - 1];
    const comma = this.#commaAfter(node) ?? (previous && this.#commaAfter(previous));
    const cuts = [this.#extentOf(node, previous === undefined)];
    if (comma !== undefined) cuts.push({ start: comma, end: comma + 1 });
    this.#text = cuts
      .sort((a, b) => b.start - a.start)
      .reduce((text, { start, end }) => text.slice(0, start) + text.slice(end), this.#text);
    this.#root = this.#parse();

    const parentPath = path.slice(0, -1);
    const parent = findNodeAtLocation(this.#root, parentPath);
    if (parent && this.#insideOf(parent).trim() === '') this.remove(parentPath);
  }

  /** A member with the space before it, unless that holds the line end of a comment. */
  #extentOf(node: Node, isFirst: boolean): { start: number; end: number } {
    const before = this.#text.slice(0, node.offset).trimEnd();
    const endsItsLine = /^,?[ \t]*\n/.test(this.#text.slice(endOf(node)));
    const startsItsLine = this.#text.slice(before.length, node.offset).includes('\n');
    const takesSpace = startsItsLine ? endsItsLine : !isFirst;
    return { start: takesSpace ? before.length : node.offset, end: endOf(node) };
  }

  #insert(container: Node, label: string, value: unknown): void {
    const last = container.children?.at(-1);
    const close = endOf(container) - 1;
    const end = this.#text.slice(0, close).trimEnd().length;
    if (last && !this.#text.slice(end, close).includes('\n')) {
      this.#splice(endOf(last), endOf(last), `, ${label}${JSON.stringify(value)}`);
      return;
    }
    const outer = this.#indentAt(container.offset);
    const indent = last ? this.#indentAt(last.offset) : outer + this.#indentUnit();
    const member = `\n${indent}${label}${this.#format(value, indent)}`;
    if (!last) this.#splice(end, close, `${member}\n${outer}`);
    else if (this.#commaAfter(last) !== undefined) this.#splice(end, end, `${member},`);
    else this.#splice(endOf(last), end, `,${this.#text.slice(endOf(last), end)}${member}`);
  }

  #format(value: unknown, indent: string): string {
    // A list of words stays on one line, as formatters would leave it.
    return JSON.stringify(value, null, this.#indentUnit())
      .replace(/\[\n((?:\s*"(?:[^"\\]|\\.)*",?\n)+)\s*\]/g, (_list, items: string) => {
        return `[${items.trim().replace(/\n\s*/g, ' ')}]`;
      })
      .replaceAll('\n', `\n${indent}`);
  }

  #indentUnit(): string {
    return /^[ \t]+(?=")/m.exec(this.#text)?.[0] ?? '  ';
  }

  #indentAt(offset: number): string {
    const line = this.#text.slice(this.#text.lastIndexOf('\n', offset) + 1, offset);
    return /^[ \t]*/.exec(line)?.[0] ?? '';
  }

  #insideOf(container: Node): string {
    return this.#text.slice(container.offset + 1, endOf(container) - 1);
  }

  #commaAfter(node: Node): number | undefined {
    const scanner = createScanner(this.#text, true);
    scanner.setPosition(endOf(node));
    scanner.scan();
    const offset = scanner.getTokenOffset();
    return this.#text[offset] === ',' ? offset : undefined;
  }

  #require(path: string[], type: 'object' | 'array'): Node {
    const node = findNodeAtLocation(this.#root, path);
    if (node?.type === type) return node;
    throw this.#problem(node?.offset ?? 0, `"${path.join('.')}" should be an ${type}`);
  }

  #splice(start: number, end: number, insertion: string): void {
    this.#text = this.#text.slice(0, start) + insertion + this.#text.slice(end);
    this.#root = this.#parse();
  }

  #parse(): Node {
    const errors: ParseError[] = [];
    const root = parseTree(this.#text, errors, { allowTrailingComma: true });
    const [first] = errors;
    if (first) {
      const words = printParseErrorCode(first.error).replace(/(?<=[a-z])(?=[A-Z])/g, ' ');
      throw this.#problem(first.offset, words.toLowerCase());
    }
    if (root?.type !== 'object') throw this.#problem(root?.offset ?? 0, 'it should be an object');
    // Clients read the last of two equal keys, and edits would go to the first.
    const keys = (root.children ?? []).flatMap(({ children }) => children?.slice(0, 1) ?? []);
    const repeated = keys.find((key) => keys.find(({ value }) => value === key.value) !== key);
    if (repeated) throw this.#problem(repeated.offset, `"${repeated.value}" is there twice`);
    return root;
  }

  #problem(offset: number, problem: string) {
    const line = this.#text.slice(0, offset).split('\n').length;
    return invalid('SYNTAX_ERROR', `${this.#name} is not valid at line ${line}: ${problem}.`, {
      line,
    });
  }
}

function endOf(node: Node): number {
  return node.offset + node.length;
}
