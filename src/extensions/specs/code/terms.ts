import type { SgNode } from '@ast-grep/napi';
import { lineOf } from './syntax.ts';

/**
 * The little that JavaScript, Python and Go have to share for routes and queries to be traced. Each
 * language is translated into these terms, and one tracer follows them. There are no conditions:
 * every branch of the code is simply part of a sequence.
 */
export type Term =
  | { kind: 'literal'; value: string | number | boolean; line: number }
  | { kind: 'name'; name: string; line: number }
  | { kind: 'member'; owner: Term; key: Term; line: number }
  | { kind: 'call'; callee: Term; args: Term[]; named: RecordField[]; line: number }
  | { kind: 'import'; specifier: Term }
  /** Strings joined together. */
  | { kind: 'join'; parts: Term[] }
  | { kind: 'list'; items: Term[] }
  | { kind: 'record'; entries: RecordField[]; spreads: Term[] }
  /** `a ?? b` takes the first that is known. `c ? a : b` may be either. */
  | { kind: 'fallback' | 'either'; options: Term[] }
  | { kind: 'sequence'; steps: Term[]; isScope?: boolean }
  | { kind: 'each'; target: Term; items: Term; body: Term }
  | { kind: 'return'; value: Term }
  /** `export * from`, and `from … import *`. */
  | { kind: 'include'; module: Term }
  | Binding
  | FunctionTerm
  | ClassTerm;

export interface RecordField {
  key: Term;
  value: Term;
  line: number;
}

export interface Binding {
  kind: 'bind';
  /** A name, a member, or a list or record of targets. */
  target: Term;
  value: Term;
  /** A lazy declaration is evaluated on first use, so that an unused import is never parsed. */
  mode: 'assign' | 'declare' | 'lazy';
}

export interface Parameter {
  target: Term;
  type?: Term | undefined;
  fallback?: Term | undefined;
}

export interface FunctionTerm {
  kind: 'function';
  /** Empty for a function that is written where it is used. */
  name: string;
  /** What a method calls its object. */
  receiver?: string | undefined;
  parameters: Parameter[];
  /** Translated on first use: most functions of a project are never entered. */
  body(): Term;
  syntax: SgNode;
}

export interface ClassTerm {
  kind: 'class';
  bases: Term[];
  decorators: Term[];
  members: { name: string; value: Term; decorators: Term[] }[];
}

/** A file. All of a Go package's declarations are made before any of its statements run. */
export interface Unit {
  declarations: Term[];
  statements: Term[];
}

/** The member of a class that gives a new instance its fields, before the constructor runs. */
export const FIELDS = '<fields>';

export const NOTHING: Term = { kind: 'sequence', steps: [] };

export function literal(value: string | number | boolean, line = 0): Term {
  return { kind: 'literal', value, line };
}

export function named(name: string, line = 0): Term {
  return { kind: 'name', name, line };
}

export function nameAt(node: SgNode): Term {
  return named(node.text(), lineOf(node));
}

export function member(owner: Term, key: string, line = 0): Term {
  return { kind: 'member', owner, key: literal(key), line };
}

export function imported(specifier: string): Term {
  return { kind: 'import', specifier: literal(specifier) };
}

export function bind(target: Term, value: Term, mode: Binding['mode']): Term {
  return { kind: 'bind', target, value, mode };
}

export function sequence(steps: Term[], isScope = false): Term {
  return { kind: 'sequence', steps, isScope };
}

/** Evaluates the steps for what they do, and has no value of its own. */
export function effects(steps: Term[]): Term {
  return sequence([...steps, NOTHING]);
}

export function once<T>(compute: () => T): () => T {
  let result: T | undefined;
  return () => {
    result ??= compute();
    return result;
  };
}

/** Translates a node by the rule for its kind. Any other is searched for what its parts do. */
export function translator(rules: Record<string, (node: SgNode) => Term>, ignored: RegExp) {
  return function translate(node: SgNode | null | undefined): Term {
    if (!node) return NOTHING;
    const kind = String(node.kind());
    const rule = rules[kind];
    if (rule) return rule(node);
    return ignored.test(kind) ? NOTHING : effects(node.namedChildren().map(translate));
  };
}
