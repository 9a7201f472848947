import type { Call } from '../code/observer.ts';
import { closuresIn, fieldOf, itemsOf, textOf, unknown, type Value } from '../code/values.ts';
import { type Framework, HTTP_METHODS, type Router, type RouteTable } from './table.ts';
import { fromAngleSyntax, fromBraceSyntax } from './templates.ts';

const ROUTER_FACTORIES = [
  { framework: 'FastAPI', isApp: true, path: /^fastapi(\.applications)?\.FastAPI$/ },
  { framework: 'FastAPI', isApp: false, path: /^fastapi(\.routing)?\.APIRouter$/ },
  { framework: 'Flask', isApp: true, path: /^flask(\.app)?\.Flask$/ },
  { framework: 'Flask', isApp: false, path: /^flask(\.blueprints)?\.Blueprint$/ },
];

const DECORATORS = ['route', 'api_route', ...HTTP_METHODS.map((method) => method.toLowerCase())];

export const fastApiAndFlask: Framework = ({ table }) => ({
  onCall(call) {
    const { callee, args, named, at } = call;
    if (!at.file.endsWith('.py')) return undefined;
    const maker = ROUTER_FACTORIES.find(({ path }) => path.test(callee.path));
    if (maker)
      return table.create(maker.framework, at, {
        isApp: maker.isApp,
        prefix: prefixIn(named) ?? '',
      }).value;

    if (DECORATORS.includes(callee.name) && !callee.path.endsWith('()'))
      return decorator(table, call);
    if (!/^(add_url_rule|add_api_route|include_router|register_blueprint|mount)$/.test(callee.name))
      return undefined;
    const router = routerOf(table, call);
    if (router && callee.name.startsWith('add_')) {
      const handler =
        callee.name === 'add_url_rule'
          ? (fieldOf(named, 'view_func') ?? args[2])
          : (fieldOf(named, 'endpoint') ?? args[1]);
      addRoute(table, router, call, handler);
    } else if (router) {
      const prefix = callee.name === 'mount' ? templateOf(args[0]) : prefixIn(named);
      const replacesPrefix = callee.name === 'register_blueprint' && prefix !== undefined;
      const children = table.routersIn([...args, fieldOf(named, 'router'), fieldOf(named, 'app')]);
      for (const child of children)
        table.mount(child, { parent: router, prefix: prefix ?? '', replacesPrefix, at });
    }
    return undefined;
  },
});

function templateOf(value: Value | undefined): string {
  return fromAngleSyntax(fromBraceSyntax(textOf(value)));
}

function prefixIn(named: Value): string | undefined {
  const prefix = fieldOf(named, 'prefix') ?? fieldOf(named, 'url_prefix');
  return prefix && templateOf(prefix);
}

/** A router that comes from somewhere unknown is told by its type, or else by its name. */
function routerOf(table: RouteTable, { callee: { owner, name }, at }: Call): Router | undefined {
  const known = table.routerOf(owner);
  if (known || owner?.kind !== 'opaque') return known;
  const isNamedSo = !owner.isFromPackage && /(^|_)(app|api|router|bp|blueprint)$/.test(owner.name);
  const guess = /route$|blueprint|url_rule/.test(name) ? 'Flask' : 'FastAPI';
  const framework =
    ROUTER_FACTORIES.find(({ path }) => path.test(owner.path))?.framework ?? (isNamedSo && guess);
  return framework ? table.create(framework, at, { value: owner }) : undefined;
}

/** `app.get("/users")` is a route only once it has been given a function. */
function decorator(table: RouteTable, call: Call): Value {
  return {
    kind: 'builtin',
    call([handler]) {
      const router = routerOf(table, call);
      if (router) addRoute(table, router, call, handler);
      return handler ?? unknown();
    },
  };
}

function addRoute(
  table: RouteTable,
  router: Router,
  { callee, args, named, at }: Call,
  handler: Value | undefined,
) {
  const path = templateOf(args[0] ?? fieldOf(named, 'path') ?? fieldOf(named, 'rule'));
  const route = { path, status: fieldOf(named, 'status_code'), at };
  const listed = itemsOf(fieldOf(named, 'methods')).map((method) => textOf(method).toUpperCase());
  // A class-based view has one method for each HTTP method that it accepts.
  const view = handler?.kind === 'opaque' && handler.name === 'as_view' ? handler.owner : undefined;
  const ownMethods = HTTP_METHODS.filter((method) => fieldOf(view, method.toLowerCase()));
  for (const method of ownMethods.filter((own) => listed.length === 0 || listed.includes(own))) {
    table.add(router, {
      ...route,
      methods: [method],
      handlers: closuresIn([fieldOf(view, method.toLowerCase())]),
    });
  }
  if (ownMethods.length > 0) return;
  const verb = HTTP_METHODS.find((method) => method === callee.name.toUpperCase());
  const methods = listed.length > 0 ? listed : [verb ?? 'GET'];
  table.add(router, { ...route, methods, handlers: [handler] });
}
