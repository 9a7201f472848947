import { assign, type Evaluator, evaluate, innerScope } from './evaluation.ts';
import { Modules } from './modules.ts';
import type { Observer } from './observer.ts';
import type { Sources } from './sources.ts';
import { callStandardLibrary } from './standard-library.ts';
import { FIELDS, type FunctionTerm, type Parameter } from './terms.ts';
import {
  type Closure,
  contains,
  fieldOf,
  isUnknown,
  memberOf,
  type Place,
  placeOf,
  type Scope,
  type Structure,
  structure,
  unknown,
  type Value,
} from './values.ts';

/** For each file or function that tracing starts from. Real ones take a few thousand. */
const MOST_STEPS = 500_000;
const DEEPEST_CALLS = 16;

/** Code outside the files of interest matters only for what it returns, such as a path. */
const DEEPEST_OUTSIDE_CALLS = 2;

/** Callbacks that call the function around them, as retries do, define each other without end. */
const MOST_NESTED_TRIALS = 64;

const CONSTRUCTORS = [FIELDS, 'constructor', '__init__'];

/** A run of a function that nothing was seen to call, with arguments that are unknown. */
export interface Trial {
  closure: Closure;
  /**
   * The trial during which the function was defined. A trial traces a function that no traced code
   * has called.
   */
  parent: Trial | undefined;
}

/**
 * Follows values through a project's code without running any of it: across imports, variables,
 * calls and classes. It takes every branch, and whatever it cannot work out stays unknown.
 */
export class Tracer implements Evaluator {
  readonly modules: Modules;
  observer: Observer = {};
  trial: Trial | undefined;
  readonly #sources: Sources;
  readonly #files: Set<string>;
  /** An instance of each class, for its methods to be tried on. */
  readonly #instances = new Map<Structure, Value>();
  #called = new Set<FunctionTerm>();
  #untried: Trial[] = [];
  /** How often each function has been defined during the trial of another. */
  #nested = new Map<FunctionTerm, number>();
  #stack: Closure[] = [];
  #steps = 0;

  constructor(sources: Sources, files: Iterable<string>) {
    this.#sources = sources;
    this.#files = new Set(files);
    this.modules = new Modules(sources, (terms, scope) =>
      this.#apart(undefined, () => {
        for (const term of terms) evaluate(this, term, scope);
      }),
    );
  }

  /** Traces the files of interest: their top levels, and then each function that those leave uncalled. */
  trace(observer: Observer): void {
    this.observer = observer;
    for (const file of this.#files) this.guard(file, () => this.modules.load(file));
    this.#tryUncalled(({ scope }) => this.#files.has(scope.file));
  }

  /** Traces one function afresh, with the functions that are written inside it. */
  traceWithin(closure: Closure, observer: Observer): void {
    this.observer = observer;
    this.#called = new Set();
    this.#nested = new Map();
    this.#untried = [{ closure, parent: undefined }];
    this.#tryUncalled((candidate) => contains(closure, placeOf(candidate)));
  }

  /** Marks a function as not needing to be traced on its own. */
  markCalled({ term }: Closure): void {
    this.#called.add(term);
  }

  /** Whether a real call has turned up since, which tells more than the trial did. */
  isSuperseded(trial: Trial | undefined): boolean {
    return (
      trial !== undefined &&
      (this.#called.has(trial.closure.term) || this.isSuperseded(trial.parent))
    );
  }

  /** Code that is too deep or too long to trace costs the verdict on its file, and nothing else. */
  guard(file: string, work: () => unknown): void {
    this.#steps = 0;
    try {
      this.#apart(this.trial, work);
    } catch (error) {
      if (!(error instanceof RangeError)) throw error;
      this.#sources.flaws.set(file, { file, message: 'It is too intricate to follow to its end.' });
    }
  }

  step(): void {
    this.#steps += 1;
    if (this.#steps > MOST_STEPS) throw new RangeError('Too many steps');
  }

  import(from: string, specifier: string): Value {
    return this.modules.import(from, specifier);
  }

  close(term: FunctionTerm, scope: Scope): Closure {
    const closure: Closure = { kind: 'closure', term, scope, inputs: [] };
    const repeats = this.trial ? (this.#nested.get(term) ?? 0) + 1 : 0;
    if (this.trial) this.#nested.set(term, repeats);
    if (repeats <= MOST_NESTED_TRIALS) this.#untried.push({ closure, parent: this.trial });
    return closure;
  }

  call(callee: Value, args: Value[], named: Structure, at: Place): Value {
    if (callee.kind === 'builtin') return callee.call(args);
    if (callee.kind === 'structure' && callee.isClass)
      return this.#construct(callee, args, named, at);
    if (callee.kind === 'closure') return this.#follow(callee, args, named);
    if (callee.kind !== 'opaque') return unknown('', args);
    const call = { callee, args, named, at };
    const known =
      callStandardLibrary(call, (inner, given) => this.call(inner, given, structure(), at)) ??
      this.observer.onCall?.(call);
    return known ?? { ...callee, path: `${callee.path}()`, inputs: args, at };
  }

  #construct(type: Structure, args: Value[], named: Structure, at: Place): Value {
    const instance = structure(named.fields, [type]);
    this.#instances.set(type, instance);
    for (const name of CONSTRUCTORS) {
      if (fieldOf(type, name)) this.call(memberOf(instance, name), args, named, at);
    }
    return instance;
  }

  #follow(closure: Closure, args: Value[], named: Structure): Value {
    const stack = [...this.#stack, closure];
    const detour =
      stack.length - 1 - stack.findLastIndex(({ scope }) => this.#files.has(scope.file));
    const isRecursive = this.#stack.some(
      ({ term, scope }) => term === closure.term && scope === closure.scope,
    );
    if (isRecursive || stack.length > DEEPEST_CALLS || detour > DEEPEST_OUTSIDE_CALLS)
      return unknown('', args);
    this.markCalled(closure);
    const result = this.#enter(closure, args, named);
    if (result.kind === 'closure') return { ...result, inputs: [...result.inputs, ...args] };
    return isUnknown(result) && result.kind === 'opaque' && result.path === ''
      ? unknown('', [result, ...args])
      : result;
  }

  #enter(closure: Closure, args: Value[], named: Structure): Value {
    const { receiver, parameters, body } = closure.term;
    const scope: Scope = { ...innerScope(closure.scope), results: [] };
    if (receiver) scope.variables.set(receiver, closure.self ?? unknown(receiver));
    this.#stack.push(closure);
    for (const [index, parameter] of parameters.entries()) {
      const { target } = parameter;
      const given =
        args[index] ?? (target.kind === 'name' ? fieldOf(named, target.name) : undefined);
      assign(this, target, this.#argument(parameter, given, scope), scope, 'declare');
    }
    evaluate(this, body(), scope);
    this.#stack.pop();
    // Early returns are mostly for failures.
    return (
      scope.results.findLast((result) => !isUnknown(result)) ?? scope.results.at(-1) ?? unknown()
    );
  }

  /** Of an argument that is unknown, its declared type may still tell what it is. */
  #argument({ type, fallback }: Parameter, given: Value | undefined, scope: Scope): Value {
    if (given === undefined && fallback) return evaluate(this, fallback, scope);
    const declared = type && isUnknown(given) ? evaluate(this, type, scope) : undefined;
    if (declared?.kind === 'structure' && declared.isClass) return structure([], [declared]);
    if (declared?.kind === 'opaque' && declared.isFromPackage)
      return { ...declared, inputs: given ? [given] : [] };
    return given ?? unknown();
  }

  #tryUncalled(isWanted: (closure: Closure) => boolean): void {
    // A trial may define more functions, which make the next round.
    while (this.#untried.length > 0) {
      const round = this.#untried.splice(0).filter(({ closure }) => isWanted(closure));
      // Methods come last, as a function such as `main` may yet construct their class properly.
      const isMethod = ({ closure }: Trial) => Number(closure.class !== undefined);
      for (const trial of round.sort((a, b) => isMethod(a) - isMethod(b))) this.#try(trial);
    }
  }

  #try(trial: Trial): void {
    const { closure } = trial;
    if (this.isSuperseded(trial)) return;
    this.guard(closure.scope.file, () => {
      const type = closure.class;
      if (type && !this.#instances.has(type))
        this.#construct(type, [], structure(), placeOf(closure));
      if (this.isSuperseded(trial)) return;
      this.trial = trial;
      this.#enter(
        { ...closure, self: closure.self ?? (type && this.#instances.get(type)) },
        [],
        structure(),
      );
    });
  }

  /** Runs work with a call stack of its own. */
  #apart(trial: Trial | undefined, work: () => unknown): void {
    const outer = { trial: this.trial, stack: this.#stack };
    this.trial = trial;
    this.#stack = [];
    try {
      work();
    } finally {
      this.trial = outer.trial;
      this.#stack = outer.stack;
    }
  }
}
