import type { Observer } from '../code/observer.ts';
import type { Sources } from '../code/sources.ts';
import { languageOf } from '../code/syntax.ts';
import type { Tracer, Trial } from '../code/tracer.ts';
import {
  type Closure,
  closuresIn,
  type Opaque,
  type Place,
  unknown,
  unwrap,
  type Value,
} from '../code/values.ts';
import { joinPaths, withoutOptions } from './templates.ts';

export const HTTP_METHODS = ['GET', 'PUT', 'POST', 'DELETE', 'OPTIONS', 'HEAD', 'PATCH', 'TRACE'];

/** The method of a route that takes them all. One that is known only at run time is a `GAP`. */
export const ANY_METHOD = 'ALL';

/** More ways to reach one router than any real application has. */
const MOST_MOUNTS = 64;

/** Anything that routes are added to: an application, a blueprint, a controller, a mux. */
export interface Router {
  framework: string;
  /** The traced value that stands for this router. */
  value: Opaque;
  prefix: string;
  /** Whether it takes requests without being mounted on another. */
  isApp: boolean;
  at: Place;
  trial: Trial | undefined;
  mounts: Mount[];
}

interface Mount {
  parent: Router;
  prefix: string;
  /** In Flask, a prefix that is given on mounting replaces the blueprint's own. */
  replacesPrefix?: boolean;
  at: Place;
  trial: Trial | undefined;
}

interface Declaration {
  methods: string[];
  path: string;
  handlers: (Value | undefined)[];
  /** A status code that is declared beside the handler. */
  status?: Value | undefined;
  at: Place;
}

export interface Route extends Place {
  framework: string;
  method: string;
  /** With all of its prefixes. */
  template: string;
  handlers: Closure[];
  status: Value | undefined;
  /** Whether it was followed all the way to an application. If not, it may have another prefix. */
  isMounted: boolean;
  /** The files that declare it, handle it or mount it. */
  files: string[];
}

type Way = Pick<Route, 'template' | 'isMounted' | 'files'>;

/** Collects routers, mounts and routes in any order, and then works out each route's full path. */
export class RouteTable {
  readonly #tracer: Tracer;
  readonly #routers = new Map<Value, Router>();
  readonly #declared: (Declaration & { router: Router; trial: Trial | undefined })[] = [];
  readonly #callbacks = new Set<Closure['term']>();

  constructor(tracer: Tracer) {
    this.#tracer = tracer;
  }

  /** Pass `value` for a router that the code was given from somewhere unknown. */
  create(
    framework: string,
    at: Place,
    given: Partial<Pick<Router, 'prefix' | 'isApp' | 'value'>> = {},
  ): Router {
    const value = { ...unknown('router'), isFromPackage: true };
    const router = {
      framework,
      at,
      value,
      prefix: '',
      isApp: false,
      trial: this.#tracer.trial,
      mounts: [],
      ...given,
    };
    this.#routers.set(router.value, router);
    return router;
  }

  routerOf(value: Value | undefined): Router | undefined {
    return value && this.#routers.get(value);
  }

  routersIn(values: (Value | undefined)[]): Router[] {
    return values.flatMap(unwrap).flatMap((value) => this.routerOf(value) ?? []);
  }

  mount(child: Router, mount: Omit<Mount, 'trial'>): void {
    child.mounts.push({ ...mount, trial: this.#tracer.trial });
  }

  /** A new router under a prefix of another. */
  branch(parent: Router, prefix: string, at: Place): Router {
    const child = this.create(parent.framework, at);
    this.mount(child, { parent, prefix, at });
    return child;
  }

  add(router: Router, declaration: Declaration): void {
    this.#declared.push({ ...declaration, router, trial: this.#tracer.trial });
    // A handler declares no routes, and trying it would lead into the whole of the project.
    for (const handler of declaration.handlers) {
      if (handler?.kind === 'closure') this.#tracer.markCalled(handler);
    }
  }

  /** A function that is handed to a package is taken to be called by it. */
  noteCallbacks(args: Value[]): void {
    for (const value of args) if (value.kind === 'closure') this.#callbacks.add(value.term);
  }

  /** Whether code in the language of this file creates an application. */
  hasAppFor(file: string): boolean {
    return [...this.#routers.values()].some(
      ({ isApp, at }) => isApp && languageOf(at.file) === languageOf(file),
    );
  }

  resolve(): Route[] {
    return this.#declared
      .filter(({ trial }) => !this.#tracer.isSuperseded(trial))
      .flatMap(({ router, methods, path, status, at, trial, ...declared }) => {
        const handlers = closuresIn(declared.handlers);
        const own = [at.file, ...handlers.map(({ scope }) => scope.file)];
        return this.#waysTo(router, []).flatMap((way) => {
          const isMounted = way.isMounted && this.#happens(trial, router);
          const route = {
            ...at,
            framework: router.framework,
            handlers,
            status,
            isMounted,
            files: [...own, ...way.files],
          };
          const templates = withoutOptions(joinPaths(way.template, path));
          return templates.flatMap((template) =>
            methods.map((method) => ({ ...route, template, method })),
          );
        });
      });
  }

  #waysTo(router: Router, below: Router[]): Way[] {
    const mounts = router.mounts.filter(
      ({ parent, trial }) =>
        parent !== router && !below.includes(parent) && !this.#tracer.isSuperseded(trial),
    );
    if (mounts.length === 0)
      return [{ template: router.prefix, isMounted: router.isApp, files: [] }];
    const ways = mounts.flatMap(({ parent, prefix, replacesPrefix, at, trial }) =>
      this.#waysTo(parent, [...below, router]).map((way) => ({
        template: joinPaths(way.template, prefix, replacesPrefix ? '' : router.prefix),
        isMounted: way.isMounted && this.#happens(trial, parent),
        files: [at.file, ...way.files],
      })),
    );
    return ways.slice(0, MOST_MOUNTS);
  }

  /** A function that nothing calls may build an application of its own, but adds to no other. */
  #happens(trial: Trial | undefined, router: Router): boolean {
    if (trial === undefined || trial === router.trial) return true;
    const { term } = trial.closure;
    const isCalled = ['', 'main', 'init'].includes(term.name) || this.#callbacks.has(term);
    return isCalled && this.#happens(trial.parent, router);
  }
}

export interface FrameworkContext {
  sources: Sources;
  tracer: Tracer;
  table: RouteTable;
}

/** Watches the code being traced, and fills the table with what its framework would serve. */
export type Framework = (workbench: FrameworkContext) => Observer & {
  /** Runs once all code has been traced. */
  finish?(): void;
};
