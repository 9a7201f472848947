import type { Observer } from './observer.ts';
import type { Binding, ClassTerm, FunctionTerm, RecordField, Term } from './terms.ts';
import {
  type Closure,
  constant,
  fieldOf,
  isUnknown,
  memberOf,
  type Place,
  readSlot,
  type Scope,
  type Slot,
  type Structure,
  structure,
  textOf,
  unknown,
  type Value,
} from './values.ts';

/** What evaluating a term needs from the tracer. */
export interface Evaluator {
  observer: Observer;
  /** Counts a step, and throws when there have been too many. */
  step(): void;
  call(callee: Value, args: Value[], named: Structure, at: Place): Value;
  close(term: FunctionTerm, scope: Scope): Closure;
  import(from: string, specifier: string): Value;
}

/** A string that doubles with each line of code would soon fill the memory. */
const LONGEST_TEXT = 2000;

export function innerScope(parent: Scope): Scope {
  return { ...parent, variables: new Map(), parent };
}

export function evaluate(machine: Evaluator, term: Term, scope: Scope): Value {
  machine.step();
  const value = (inner: Term) => evaluate(machine, inner, scope);
  const at = { file: scope.file, line: 'line' in term ? term.line : 0 };
  switch (term.kind) {
    case 'literal':
      return { ...constant(term.value), at };
    case 'name':
    case 'member': {
      const found =
        term.kind === 'name'
          ? lookUp(scope, term.name)
          : memberOf(value(term.owner), textOf(value(term.key)), at);
      machine.observer.onRead?.(found, at);
      return found;
    }
    case 'call':
      return machine.call(
        value(term.callee),
        term.args.map(value),
        recordOf(machine, term.named, scope),
        at,
      );
    case 'import':
      return machine.import(scope.file, textOf(value(term.specifier)));
    case 'join':
      return constant(term.parts.map(value).map(textOf).join('').slice(0, LONGEST_TEXT));
    case 'list':
      return { kind: 'list', items: term.items.map(value) };
    case 'record':
      return {
        ...recordOf(machine, term.entries, scope),
        bases: term.spreads.map(value).reverse(),
      };
    case 'fallback': {
      const options = term.options.map(value);
      return options.find((option) => !isUnknown(option)) ?? options.at(-1) ?? unknown();
    }
    case 'either':
      return unknown('', term.options.map(value));
    case 'sequence': {
      const inner = term.isScope ? innerScope(scope) : scope;
      return term.steps.map((step) => evaluate(machine, step, inner)).at(-1) ?? unknown();
    }
    case 'each': {
      const items = value(term.items);
      for (const item of items.kind === 'list' && items.items.length > 0
        ? [...items.items]
        : [unknown()]) {
        const inner = innerScope(scope);
        assign(machine, term.target, item, inner, 'declare');
        evaluate(machine, term.body, inner);
      }
      return unknown();
    }
    case 'return': {
      const result = value(term.value);
      scope.results.push(result);
      machine.observer.onReturn?.(result);
      return result;
    }
    case 'include':
      scope.exports.bases.push(value(term.module));
      return unknown();
    case 'bind': {
      const slot = term.mode === 'lazy' ? () => value(term.value) : value(term.value);
      assign(machine, term.target, slot, scope, term.mode);
      return typeof slot === 'function' ? unknown() : slot;
    }
    case 'function':
      return machine.close(term, scope);
    case 'class':
      return defineClass(machine, term, scope);
  }
}

function holderOf(scope: Scope, name: string): Scope {
  return scope.variables.has(name) || !scope.parent ? scope : holderOf(scope.parent, name);
}

export function lookUp(scope: Scope, name: string): Value {
  // Python's `import *` puts names in reach that no scope lists.
  const included = () =>
    scope.file.endsWith('.py')
      ? scope.exports.bases.map((base) => fieldOf(base, name)).find(Boolean)
      : undefined;
  const found = readSlot(holderOf(scope, name).variables, name) ?? included();
  return found ?? unknown(name);
}

/** Gives a value to a name, to a member, or to the parts of a pattern. */
export function assign(
  machine: Evaluator,
  target: Term,
  slot: Slot,
  scope: Scope,
  mode: Binding['mode'],
): void {
  const part = (key: string): Slot =>
    typeof slot === 'function' ? () => memberOf(slot(), key) : memberOf(slot, key);
  if (target.kind === 'name') {
    // An unknown value is identified by the name that the code gives it.
    const isNameless = typeof slot !== 'function' && slot.kind === 'opaque' && slot.path === '';
    const { variables } = mode === 'assign' ? holderOf(scope, target.name) : scope;
    variables.set(target.name, isNameless ? unknown(target.name, slot.inputs) : slot);
  } else if (target.kind === 'member') {
    const owner = evaluate(machine, target.owner, scope);
    const name = textOf(evaluate(machine, target.key, scope));
    const at = { file: scope.file, line: target.line };
    if (owner.kind === 'structure') {
      owner.fields.set(name, slot);
      owner.places.set(name, at);
    }
    if (typeof slot !== 'function') machine.observer.onAssign?.(owner, name, slot, at);
  } else if (target.kind === 'list') {
    for (const [index, item] of target.items.entries())
      assign(machine, item, part(String(index)), scope, mode);
  } else if (target.kind === 'record') {
    for (const { key, value } of target.entries)
      assign(machine, value, part(textOf(evaluate(machine, key, scope))), scope, mode);
  }
}

function recordOf(machine: Evaluator, entries: RecordField[], scope: Scope): Structure {
  const record = structure();
  for (const { key, value, line } of entries) {
    const name = textOf(evaluate(machine, key, scope));
    record.fields.set(name, evaluate(machine, value, scope));
    record.places.set(name, { file: scope.file, line });
  }
  return record;
}

function defineClass(machine: Evaluator, term: ClassTerm, scope: Scope): Structure {
  const all = (terms: Term[]) => terms.map((inner) => evaluate(machine, inner, scope));
  const value = { ...structure([], all(term.bases)), isClass: true };
  const members = term.members.map((member) => {
    const evaluated = evaluate(machine, member.value, scope);
    value.fields.set(
      member.name,
      evaluated.kind === 'closure' ? Object.assign(evaluated, { class: value }) : evaluated,
    );
    return { value: evaluated, decorators: all(member.decorators) };
  });
  const decorators = all(term.decorators);
  if (decorators.length > 0) machine.observer.onClass?.({ value, decorators, members });
  return value;
}
