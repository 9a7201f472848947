import { posix } from 'node:path';
import { isRecord, unique, valueAt } from '../../kernel/collections.ts';

const INTERPRETER = /^(node|tsx|ts-node|bun|deno|python[\d.]*|ruby|perl|(ba|z|da)?sh|source|\.)$/;
const PREFIX = /^(\w+=.*|env|exec|time|npx|uv|poetry|bundle|run|cross-env|if|then|do|!)$/;
const FILE_OPTION = /^--(config|rcfile|config-file|require|import|loader)$/;
const FILE_PATH = /^[\w.][\w./-]*$/;

/** A check may also run the product itself, as in `node src/cli.js --help`, and that is no harness. */
const TOOLING = /\.(ba)?sh$|^\.?(scripts?|tools?|ci|hack)\/|test|spec|check|verify|lint|config/i;
const PRODUCT_FOLDER = /^(src|lib|app|pkg|cmd|internal)\//;

/** The project's own files that a shell command executes, or names as a tool's configuration. */
export function scriptsRunBy(command: string): string[] {
  const files = command.split(/[\n;&|()]+/).flatMap((simple) => {
    const words = simple.split(/\s+/).map((word) => word.replace(/^[@'"]+|(?<!['"])['"]+$/g, ''));
    return filesExecutedBy(words.filter(Boolean));
  });
  return files
    .filter((file) => FILE_PATH.test(file))
    .map((file) => posix.normalize(file))
    .filter(mayBeScript);
}

export function mayBeScript(path: string): boolean {
  return TOOLING.test(path) && !PRODUCT_FOLDER.test(path) && !path.startsWith('..');
}

function filesExecutedBy(words: string[]): string[] {
  const [program = '', ...rest] = words.slice(words.findIndex((word) => !PREFIX.test(word)));
  const given = rest.flatMap((word) => (word.startsWith('--') ? word.split('=') : word));
  const named = given.filter((_word, index) => FILE_OPTION.test(given[index - 1] ?? ''));
  if (!INTERPRETER.test(posix.basename(program))) {
    return program.includes('/') ? [program, ...named] : named;
  }
  const runsNoScript = given.some((word) => /^(-m|-c|--check|--eval)$/.test(word));
  const script = given.find((word) => /[./]/.test(word) && !named.includes(word));
  return script && !runsNoScript ? [script, ...named] : named;
}

/** Follows the checks through npm scripts, the Makefile and shell scripts to all that they execute. */
export async function scriptsBehind(
  commands: readonly string[],
  read: (paths: string[]) => Promise<Map<string, string>>,
): Promise<string[]> {
  const entries = await read(['package.json', 'Makefile']);
  const reached = [
    ...commands,
    ...npmScriptsBehind(commands, entries.get('package.json')),
    ...(commands.some((command) => /\bmake\b/.test(command))
      ? [entries.get('Makefile') ?? '']
      : []),
  ];
  const direct = reached.flatMap(scriptsRunBy);
  const shellScripts = await read(direct.filter((path) => /^[^.]*$|\.(ba)?sh$/.test(path)));
  return unique([...direct, ...[...shellScripts.values()].flatMap(scriptsRunBy)]);
}

function npmScriptsBehind(commands: readonly string[], manifest: string | undefined): string[] {
  const scripts = npmScriptsIn(manifest);
  const reached = new Set(commands);
  // A set's iterator also visits what is added on the way.
  for (const command of reached) {
    if (!/\b(npm|pnpm|yarn|bun|run-[sp]|npm-run-all)\b|--run\b/.test(command)) continue;
    for (const word of command.split(/[\s;&|'"]+/)) {
      for (const name of [`pre${word}`, word, `post${word}`]) {
        const script = scripts.get(name);
        if (script !== undefined) reached.add(script);
      }
    }
  }
  return [...reached];
}

/** The scripts of a package.json, or none if it cannot be read. */
export function npmScriptsIn(manifest: string | undefined): Map<string, string> {
  try {
    const scripts = valueAt(JSON.parse(manifest ?? '{}'), 'scripts');
    const entries = isRecord(scripts) ? Object.entries(scripts) : [];
    return new Map(entries.map(([name, script]) => [name, String(script)]));
  } catch {
    return new Map();
  }
}
