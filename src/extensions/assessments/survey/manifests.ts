import { basename, join } from 'node:path';
import { isRecord, unique } from '../../../kernel/collections.ts';
import { readTextFile } from '../../../kernel/files.ts';

type Reading = (text: string) => string[] | Promise<string[]>;

const allMatches = (pattern: RegExp) => (text: string) =>
  [...text.matchAll(pattern)].flatMap(([, name]) => name ?? []);

/** The names of the direct dependencies, by the manifest's file name. */
const READINGS: [RegExp, Reading][] = [
  [/^(package|composer)\.json$/, (text) => dependenciesIn(JSON.parse(text))],
  [/^(Cargo\.toml|pyproject\.toml|Pipfile)$/, readToml],
  [/^requirements.*\.txt$/, allMatches(/^[ \t]*(\w[\w.-]*)/gm)],
  [/^go\.mod$/, allMatches(/^(?:require|[ \t])[ \t]*([^\s.]+\.\S+) v(?!.*\/\/ indirect)/gm)],
  [/^Gemfile$/, allMatches(/^[ \t]*gem[ (]+["']([^"']+)/gm)],
  [/^pom\.xml$/, allMatches(/<dependency>[\s\S]{0,500}?<artifactId>([^<]+)/g)],
  [/^build\.gradle(\.kts)?$/, allMatches(/["']([\w.-]+:[\w.-]+)(?::[^"'\s]+)?["']/g)],
  [/\.(cs|fs|vb)proj$/, allMatches(/<PackageReference\s+Include="([^"]+)/g)],
];

function readingOf(path: string): Reading | undefined {
  return READINGS.find(([pattern]) => pattern.test(basename(path)))?.[1];
}

export function isManifest(path: string): boolean {
  return readingOf(path) !== undefined;
}

/** Undefined for a manifest that cannot be read: a broken file is for the assessors to find. */
export async function readDependencies(worktree: string, path: string) {
  try {
    return unique((await readingOf(path)?.(readTextFile(join(worktree, path)).text)) ?? []);
  } catch {
    return undefined;
  }
}

async function readToml(text: string): Promise<string[]> {
  const { parse } = await import('@decimalturn/toml-patch');
  return dependenciesIn(parse(text));
}

const DEPENDENCY_TABLE =
  /^((dev|build|peer|optional)-?)?dependencies$|^require(-dev)?$|^dev-packages$/i;
const GROUPED_LISTS = /^(optional-dependencies|dependency-groups)$/;

/** Each tool nests its tables differently, but they name them alike. */
function dependenciesIn(document: unknown): string[] {
  if (!isRecord(document)) return [];
  return Object.entries(document).flatMap(([key, value]) => {
    if (GROUPED_LISTS.test(key) && isRecord(value)) return Object.values(value).flatMap(namesIn);
    const isPipfile = key === 'packages' && 'source' in document;
    return DEPENDENCY_TABLE.test(key) || isPipfile ? namesIn(value) : dependenciesIn(value);
  });
}

function namesIn(table: unknown): string[] {
  if (isRecord(table)) return Object.keys(table).filter((name) => !/^(python|php)$/.test(name));
  const requirements = Array.isArray(table) ? table.filter((item) => typeof item === 'string') : [];
  return requirements.flatMap((requirement) => /^[\w.-]+/.exec(requirement)?.[0] ?? []);
}
