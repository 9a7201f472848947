import { posix } from 'node:path';
import { parse as parseJsonc } from 'jsonc-parser';
import { isRecord } from '../../../kernel/collections.ts';
import { valueAt } from '../formats/tree.ts';
import type { Sources } from './sources.ts';
import { languageOf } from './syntax.ts';

const SCRIPT_ENDINGS = ['.ts', '.tsx', '.mts', '.cts', '.js', '.jsx', '.mjs', '.cjs'];

/** A project keeps its example for a framework in a folder of that name, which is not the package. */
const PYTHON_PACKAGES = /^(fastapi|flask|starlette|http)(\.|$)/;

/**
 * The project's own module that an import names: a script, a Python module without its ending, or
 * the folder of a Go package. Undefined for a package from elsewhere.
 */
export function resolveImport(
  sources: Sources,
  from: string,
  specifier: string,
): string | undefined {
  const language = languageOf(from);
  if (language === 'go') return resolveGo(sources, from, specifier);
  if (language === 'python') return resolvePython(sources, from, specifier);
  const places = /^\.\.?(\/|$)/.test(specifier)
    ? [posix.join(posix.dirname(from), specifier)]
    : aliasedPlaces(sources, from, specifier);
  return places.flatMap(scriptsAt).find((path) => sources.files.has(path) && languageOf(path));
}

/** The folders around a file, from the nearest to the top of the worktree. */
function foldersAround(path: string): string[] {
  const folder = posix.dirname(path);
  return folder === '.' ? ['.'] : [folder, ...foldersAround(folder)];
}

function nearestFile(sources: Sources, from: string, names: string[]): string | undefined {
  return foldersAround(from)
    .flatMap((folder) => names.map((name) => posix.join(folder, name)))
    .find((path) => sources.files.has(path));
}

/** TypeScript has `./users.js` mean `./users.ts`. */
function scriptsAt(place: string): string[] {
  const stems = [place.replace(/\.[cm]?jsx?$/, ''), posix.join(place, 'index')];
  return [place, ...stems.flatMap((stem) => SCRIPT_ENDINGS.map((ending) => stem + ending))];
}

function aliasedPlaces(sources: Sources, from: string, specifier: string): string[] {
  const config = nearestFile(sources, from, ['tsconfig.json', 'jsconfig.json']);
  const { baseUrl, paths } = recordOf(
    valueAt(config && parseJsonc(sources.text(config)), ['compilerOptions']),
  );
  const base = posix.join(posix.dirname(config ?? '.'), String(baseUrl ?? '.'));
  const mapped = Object.entries(recordOf(paths)).flatMap(([pattern, targets]) => {
    const [start = '', end] = pattern.split('*');
    const matches = end === undefined ? specifier === start : specifier.startsWith(start);
    if (!matches || !Array.isArray(targets)) return [];
    return targets.map((target) =>
      posix.join(base, String(target).replace('*', specifier.slice(start.length))),
    );
  });
  // The usual aliases, for projects that declare them where Baton does not look, such as a bundler.
  const rest = /^(?:[@~]\/|#\/?|src\/)(.+)/.exec(specifier)?.[1];
  const usual =
    rest === undefined
      ? []
      : foldersAround(from).flatMap((folder) => [
          posix.join(folder, 'src', rest),
          posix.join(folder, rest),
        ]);
  return [...mapped, ...(baseUrl === undefined ? [] : [posix.join(base, specifier)]), ...usual];
}

function recordOf(value: unknown): Record<string, unknown> {
  return isRecord(value) ? value : {};
}

function resolvePython(sources: Sources, from: string, specifier: string): string | undefined {
  if (PYTHON_PACKAGES.test(specifier)) return undefined;
  const [, dots = '', name = ''] = /^(\.*)(.*)$/s.exec(specifier) ?? [];
  const around = foldersAround(from);
  const roots = dots ? around.slice(dots.length - 1, dots.length) : [...around.toReversed(), 'src'];
  const places = roots.map((root) => posix.join(root, ...name.split('.')));
  return (
    places.find((place) => pythonFileOf(sources, place)) ??
    places.find((place) => isPythonFolder(sources, place))
  );
}

export function pythonFileOf(sources: Sources, module: string): string | undefined {
  return [`${module}.py`, posix.join(module, '__init__.py')].find((path) =>
    sources.files.has(path),
  );
}

export function isPythonFolder(sources: Sources, folder: string): boolean {
  return folder === '.' || sources.codeIn(folder).some((path) => path.endsWith('.py'));
}

function resolveGo(sources: Sources, from: string, specifier: string): string | undefined {
  const manifest = nearestFile(sources, from, ['go.mod']);
  const module = manifest && /^module\s+"?([^\s"]+)/m.exec(sources.text(manifest))?.[1];
  if (!manifest || !module || !`${specifier}/`.startsWith(`${module}/`)) return undefined;
  return posix.join(posix.dirname(manifest), specifier.slice(module.length));
}
