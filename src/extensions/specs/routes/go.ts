import type { Call } from '../code/observer.ts';
import { closuresIn, fieldOf, GAP, type Place, textOf, type Value } from '../code/values.ts';
import { methodsTakenBy } from './method-tests.ts';
import type { Framework, Router, RouteTable } from './table.ts';
import { fromBraceSyntax } from './templates.ts';

const NET_HTTP = 'net/http';

export const netHttp: Framework = ({ table }) => {
  let defaultMux: Router | undefined;
  const muxOf = ({ callee: { owner }, at }: Call) => {
    const known = table.routerOf(owner);
    if (known || owner?.kind !== 'opaque') return known;
    if (/^net\/http(\.DefaultServeMux)?$/.test(owner.path)) {
      defaultMux ??= Object.assign(table.create(NET_HTTP, at, { isApp: true }), {
        trial: undefined,
      });
      return defaultMux;
    }
    const isMux = !owner.isFromPackage || owner.path === 'net/http.ServeMux';
    return isMux ? table.create(NET_HTTP, at, { value: owner }) : undefined;
  };
  return {
    onCall(call) {
      const { callee, args, named, at } = call;
      if (!at.file.endsWith('.go')) return undefined;
      if (/^net\/http\.(New)?ServeMux$/.test(callee.path)) return table.create(NET_HTTP, at).value;
      if (callee.path === 'net/http.StripPrefix') return stripPrefix(table, args, at);
      if (/^net\/http\.(ListenAndServe(TLS)?|Serve(TLS)?|Server)$/.test(callee.path)) {
        for (const served of table.routersIn([...args, fieldOf(named, 'Handler')]))
          served.isApp = true;
      }
      const mux = /^Handle(Func)?$/.test(callee.name) && args.length === 2 && muxOf(call);
      if (mux) handle(table, mux, call);
      return undefined;
    },
  };
};

function stripPrefix(table: RouteTable, [prefix, handler]: Value[], at: Place): Value | undefined {
  const children = table.routersIn([handler]);
  if (children.length === 0) return undefined;
  const parent = table.create(NET_HTTP, at);
  for (const child of children) table.mount(child, { parent, prefix: textOf(prefix), at });
  return parent.value;
}

/** A pattern is `[METHOD ][host]/path`, and one that ends in a slash takes all that is under it. */
function handle(table: RouteTable, mux: Router, { args: [pattern, handler], at }: Call): void {
  // An inner mux sees the whole path, so only StripPrefix gives it a prefix.
  const children = table.routersIn([handler]).filter((child) => child !== mux);
  for (const child of children) table.mount(child, { parent: mux, prefix: '', at });
  if (children.length > 0) return;

  const [, method, address = ''] = /^(?:(\S+)\s+)?(.*)$/s.exec(textOf(pattern)) ?? [];
  const handlers = [fieldOf(handler, 'ServeHTTP') ?? handler];
  const methods = method
    ? [method]
    : address.startsWith(GAP)
      ? [GAP]
      : methodsTakenBy(closuresIn(handlers));
  const path = fromBraceSyntax(address.replace(/^[\w.-]+(?=\/)/, ''));
  table.add(mux, { methods, path, handlers, at });
  if (address.endsWith('/')) table.add(mux, { methods, path: `${path}*`, handlers, at });
}
