import { posix } from 'node:path';
import type { Call } from '../code/observer.ts';
import {
  closuresIn,
  fieldOf,
  GAP,
  itemsOf,
  memberOf,
  type Place,
  pathOf,
  structure,
  textOf,
  type Value,
} from '../code/values.ts';
import type { FrameworkContext, Router, RouteTable } from './table.ts';
import { fromColonSyntax, joinPaths } from './templates.ts';

export function addFastifyRoute(
  table: RouteTable,
  router: Router,
  options: Value,
  at: Place,
): void {
  const methods = itemsOf(memberOf(options, 'method')).map((method) =>
    textOf(method).toUpperCase(),
  );
  const path = fromColonSyntax(textOf(fieldOf(options, 'url') ?? fieldOf(options, 'path')));
  table.add(router, { methods, path, handlers: [fieldOf(options, 'handler')], at });
}

export function registerPlugin(
  workbench: FrameworkContext,
  parent: Router,
  { args: [given, options], at }: Call,
): void {
  if (given === undefined) return;
  if (/^(@fastify\/|fastify-)autoload/.test(pathOf(given)))
    autoload(workbench, parent, options, at);
  else runPlugin(workbench, parent, given, prefixIn(options), at, options);
}

function prefixIn(options: Value | undefined): string {
  if (options?.kind === 'opaque') return GAP;
  const prefix = fieldOf(options, 'prefix');
  return prefix ? fromColonSyntax(textOf(prefix)) : '';
}

function runPlugin(
  { table, tracer }: FrameworkContext,
  parent: Router,
  given: Value,
  prefix: string,
  at: Place,
  options: Value = structure(),
) {
  const plugin = memberOf(given, 'default');
  // fastify-plugin makes a plugin part of its parent, and Fastify then ignores the prefix.
  const isShared =
    pathOf(plugin).startsWith('fastify-plugin') &&
    !fieldOf(plugin.kind === 'opaque' ? plugin.inputs[1] : undefined, 'encapsulate');
  const [closure] = closuresIn([plugin]);
  if (closure)
    tracer.call(
      closure,
      [table.branch(parent, isShared ? '' : prefix, at).value, options],
      structure(),
      at,
    );
}

/** Each script under a folder is a plugin, with the folders on the way as its prefix. */
function autoload(
  workbench: FrameworkContext,
  parent: Router,
  options: Value | undefined,
  at: Place,
) {
  const { sources, tracer } = workbench;
  const [, relative = ''] = textOf(fieldOf(options, 'dir')).split(`${GAP}/`);
  if (relative === '') return;
  const root = posix.join(posix.dirname(at.file), relative);
  const isOn = (name: string) => textOf(fieldOf(options, name));
  const scripts = sources.codeIn(root);
  const isIndex = (path: string) => /\/index\.\w+$/.test(path);
  for (const script of scripts) {
    const folder = posix.dirname(script);
    if (
      !isIndex(script) &&
      scripts.some((other) => isIndex(other) && posix.dirname(other) === folder)
    )
      continue;
    const module = tracer.modules.load(script);
    const folders = isOn('dirNameRoutePrefix') === 'false' ? '' : folder.slice(root.length);
    const own = fieldOf(module, 'autoPrefix');
    const prefix = own
      ? textOf(own)
      : folders.replace(/\/_/g, isOn('routeParams') === 'true' ? '/:' : '/_');
    runPlugin(
      workbench,
      parent,
      module,
      joinPaths(prefixIn(fieldOf(options, 'options')), fromColonSyntax(prefix)),
      at,
    );
  }
}
