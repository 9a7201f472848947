import { closuresIn, fieldOf, memberOf, placeOf, textOf, type Value } from '../code/values.ts';
import { methodsTakenBy } from './method-tests.ts';
import { type Framework, type FrameworkContext, HTTP_METHODS } from './table.ts';

const APP_ROUTE = /^(.*?)(?:src\/)?(?<![^/])app\/(.*?)(?<![^/])route\.[cm]?[jt]sx?$/;
const PAGES_ROUTE = /^(.*?)(?:src\/)?(?<![^/])pages\/(api\/.*?)(?:(?<=\/)index)?\.[jt]sx?$/;

export function isNextRouteFile(path: string): boolean {
  return APP_ROUTE.test(path) || PAGES_ROUTE.test(path);
}

/** In Next.js a file's place is its path, and its exports are its methods. */
export const next: Framework = (workbench) => ({
  finish() {
    for (const file of workbench.sources.files) {
      // Only the files of interest have been loaded, which leaves out tests.
      if (isNextRouteFile(file) && workbench.tracer.modules.scopeOf(file))
        workbench.tracer.guard(file, () => addRouteFile(workbench, file));
    }
  },
});

function addRouteFile(workbench: FrameworkContext, file: string): void {
  const { table, tracer } = workbench;
  const [, project = '', folders = ''] = APP_ROUTE.exec(file) ?? PAGES_ROUTE.exec(file) ?? [];
  // A folder that begins with an underscore is private.
  if (/(^|\/)_/.test(folders)) return;
  const top = { file, line: 1 };
  const router = table.create('Next.js', top, {
    isApp: true,
    prefix: basePathOf(workbench, project),
  });
  const module = tracer.modules.load(file);
  const add = (methods: string[], handler: Value, exported: string) => {
    const [closure] = closuresIn([handler]);
    const declared = module.kind === 'structure' ? module.places.get(exported) : undefined;
    const at = declared?.line ? declared : closure ? placeOf(closure) : top;
    table.add(router, { methods, path: templateOf(folders), handlers: [handler], at });
  };
  if (APP_ROUTE.test(file)) {
    for (const method of HTTP_METHODS) {
      const handler = fieldOf(module, method);
      if (handler) add([method], handler, method);
    }
  } else {
    const handler = memberOf(module, 'default');
    if (handler.kind !== 'structure')
      add(methodsTakenBy(closuresIn([handler])), handler, 'default');
  }
}

function templateOf(folders: string): string {
  return folders
    .replace(/(?<![^/])(\([^/]*\)|@[^/]*)\//g, '')
    .replace(/\[\[?\.\.\.\w+\]\]?/g, '*')
    .replace(/\[([^\]]+)\]/g, '{$1}');
}

function basePathOf({ sources, tracer }: FrameworkContext, project: string): string {
  const file = ['js', 'mjs', 'ts']
    .map((ending) => `${project}next.config.${ending}`)
    .find((path) => sources.files.has(path));
  const basePath = file && fieldOf(memberOf(tracer.modules.load(file), 'default'), 'basePath');
  return basePath ? textOf(basePath) : '';
}
