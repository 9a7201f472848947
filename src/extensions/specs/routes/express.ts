import type { Call } from '../code/observer.ts';
import { languageOf } from '../code/syntax.ts';
import { fieldOf, GAP, itemsOf, pathOf, textOf, unknown, type Value } from '../code/values.ts';
import { addFastifyRoute, registerPlugin } from './fastify.ts';
import {
  ANY_METHOD,
  type Framework,
  type FrameworkContext,
  HTTP_METHODS,
  type Router,
  type RouteTable,
} from './table.ts';
import { fromColonSyntax } from './templates.ts';

/** What makes a router, or is the type of one. */
const ROUTER_FACTORIES = [
  { framework: 'Express', isApp: true, path: /^express(\.(Express|Application))?$/ },
  { framework: 'Express', isApp: false, path: /^(express\.I?Router|express-promise-router)$/ },
  { framework: 'Fastify', isApp: true, path: /^fastify(\.(fastify|Fastify|FastifyInstance))?$/ },
  {
    framework: 'Hono',
    isApp: true,
    path: /^(hono(\/\w+)?\.Hono|@hono\/zod-openapi\.OpenAPIHono)$/,
  },
  { framework: 'Koa', isApp: true, path: /^koa$/ },
  { framework: 'Koa', isApp: false, path: /^(@koa\/router|koa-router)(\.Router)?$/ },
];

const VERBS = new Map([
  ...HTTP_METHODS.map((method) => [method.toLowerCase(), method] as const),
  ['del', 'DELETE'],
  ['all', ANY_METHOD],
  [GAP, GAP],
]);

/** Express, and the frameworks with a similar API: Fastify, Hono and Koa. */
export const expressStyle: Framework = (workbench) => {
  const { table } = workbench;
  const lastPaths = new Map<Router, string[]>();
  return {
    onCall(call) {
      const { callee, args, at } = call;
      if (languageOf(at.file) !== 'javascript') return undefined;
      const maker = ROUTER_FACTORIES.find(
        ({ path }) => callee.isFromPackage && path.test(callee.path),
      );
      if (maker) {
        const prefix = fieldOf(args[0], 'prefix');
        return table.create(maker.framework, at, {
          isApp: maker.isApp,
          prefix: prefix ? templateOf(prefix) : '',
        }).value;
      }
      if (callee.path === 'koa-mount') return koaMount(table, call);
      const router = table.routerOf(callee.owner) ?? adopt(table, call);
      return router && (callRouter(workbench, router, call, lastPaths) ?? router).value;
    },
  };
};

function templateOf(value: Value | undefined): string {
  return fromColonSyntax(textOf(value));
}

/** A router that comes from somewhere unknown is told by its type, or by its name and its use. */
function adopt(table: RouteTable, { callee: { owner, name }, args, at }: Call): Router | undefined {
  if (owner?.kind !== 'opaque') return undefined;
  const typed = ROUTER_FACTORIES.find(({ path }) => path.test(owner.path));
  if (owner.isFromPackage) {
    const isRouting =
      name !== 'Router' && (VERBS.has(name) || /^(use|route|register|on)$/.test(name));
    return typed && isRouting ? table.create(typed.framework, at, { value: owner }) : undefined;
  }
  if (!/^(app|server|fastify|instance|routes|\w*router)$/i.test(owner.name)) return undefined;
  const isRoute = VERBS.has(name) && args.length > 1 && textOf(args[0]).startsWith('/');
  if (!isRoute && !/^(use|route|register)$/.test(name)) return undefined;
  return table.create(/fastify|instance/i.test(owner.name) ? 'Fastify' : 'Express', at, {
    value: owner,
  });
}

/** Returns the router that the call gives back, if that is another one. */
function callRouter(
  workbench: FrameworkContext,
  router: Router,
  call: Call,
  lastPaths: Map<Router, string[]>,
): Router | undefined {
  const { table } = workbench;
  const {
    callee: { name },
    args,
    at,
  } = call;
  const [first, second] = args;
  const verb = VERBS.get(name);
  const add = (methods: string[], given: Value[]) => {
    const { paths, handlers } = splitArguments(router, given, lastPaths.get(router));
    lastPaths.set(router, paths);
    // With no handler, `app.get('port')` reads a setting.
    for (const path of handlers.length > 0 ? paths : [])
      table.add(router, { methods, path, handlers, at });
  };

  if (verb) add([verb], args);
  else if (name === 'on' && args.length > 2)
    add(
      itemsOf(first).map((method) => textOf(method).toUpperCase()),
      args.slice(1),
    );
  else if (name === 'openapi')
    add(
      [textOf(fieldOf(first, 'method')).toUpperCase()],
      [fieldOf(first, 'path') ?? unknown(), ...args.slice(1)],
    );
  else if (name === 'register') registerPlugin(workbench, router, call);
  else if (name === 'prefix') router.prefix = templateOf(first);
  else if (name === 'basePath') return table.branch(router, templateOf(first), at);
  else if (name === 'route' && first?.kind === 'structure')
    addFastifyRoute(table, router, first, at);
  else if (name === 'route' && second === undefined) {
    const route = table.branch(router, templateOf(first), at);
    lastPaths.set(route, [CHAINED]);
    return route;
  } else if (name === 'use' || name === 'route') {
    const hasPrefix =
      args.length > 1 && !isMiddleware(first) && table.routersIn([first]).length === 0;
    for (const child of table.routersIn(args)) {
      for (const prefix of hasPrefix ? itemsOf(first).map(templateOf) : [''])
        table.mount(child, { parent: router, prefix, at });
    }
  }
  return undefined;
}

/** The path of `router.route('/users')`, whose methods take only handlers. */
const CHAINED = '';

function isMiddleware(value: Value | undefined): boolean {
  return itemsOf(value).some(
    (item) =>
      item.kind === 'closure' ||
      (item.kind === 'opaque' && item.isFromPackage && pathOf(item).endsWith('()')),
  );
}

function splitArguments(router: Router, args: Value[], lastPaths: string[] | undefined) {
  // Hono's `.get('/users', list).post(create)` goes on with the same path.
  const continues =
    lastPaths?.[0] === CHAINED || (router.framework === 'Hono' && isMiddleware(args[0]));
  if (continues) return { paths: lastPaths ?? ['/'], handlers: args };
  // Koa lets a route's name come first.
  const [path, ...rest] = args[1]?.kind === 'constant' ? args.slice(1) : args;
  const handlers = rest.map((value) => fieldOf(value, 'handler') ?? value);
  return { paths: itemsOf(path).map((item) => templateOf(item) || '/'), handlers };
}

function koaMount(table: RouteTable, { args, at }: Call): Value {
  const parent = table.create('Koa', at);
  const prefix = args.length > 1 ? templateOf(args[0]) : '';
  for (const child of table.routersIn(args)) table.mount(child, { parent, prefix, at });
  return parent.value;
}
