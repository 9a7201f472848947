import { parse, patch } from '@decimalturn/toml-patch';
import { isRecord, valueAt } from '../../kernel/collections.ts';
import { invalid, messageOf } from '../../kernel/errors.ts';
import type { Launcher, ServerEntry } from '../client.ts';
import { numberAt } from '../fields.ts';
import { commandAndArgs, invocationIn } from './json-entries.ts';

type Table = Record<string, unknown>;

const SERVERS = 'mcp_servers';

/** A value on one line. TOML writes strings, booleans and lists as JSON does. */
export function inlineToml(value: unknown): string {
  if (Array.isArray(value)) return `[${value.map(inlineToml).join(', ')}]`;
  if (!isRecord(value)) return JSON.stringify(value);
  const pairs = Object.entries(value).map(
    ([key, item]) => `${inlineToml(key)} = ${inlineToml(item)}`,
  );
  return `{${pairs.join(', ')}}`;
}

/** Codex rewrites its file and drops comments, so the entry is found by its name and not by markers. */
export function tomlServer(path: string, launcher: Launcher, defaults: Table): ServerEntry {
  const start = commandAndArgs(launcher.server);
  const pairs = Object.entries({ ...start, ...defaults });
  const lines = pairs.map(([key, value]) => `${key} = ${inlineToml(value)}\n`);
  const table = `[${SERVERS}.baton]\n${lines.join('')}`;
  const tableAfter = (text: string) =>
    text.endsWith('\n') ? `\n${table}` : `\n\n${table.trimEnd()}`;

  return {
    path,
    purpose: 'MCP server',
    read: (text) => invocationIn(valueAt(parseToml(text, path), SERVERS, 'baton')),
    install(text = '') {
      const document = parseToml(text, path);
      const present = valueAt(document, SERVERS, 'baton');
      if (!isRecord(present)) {
        const appended = text === '' ? table : text + tableAfter(text);
        // An inline table of servers cannot be added to from outside.
        if (isToml(appended)) return appended;
        return withEntry(text, path, { ...start, ...defaults });
      }
      const absent = Object.entries(defaults).filter(([key]) => !(key in present));
      const entry = { ...present, ...Object.fromEntries(absent), ...(launcher.isChosen && start) };
      return inlineToml(entry) === inlineToml(present) ? text : withEntry(text, path, entry);
    },
    remove(text) {
      if (valueAt(parseToml(text, path), SERVERS, 'baton') === undefined) return text;
      const appended = [`\n${table}`, `\n\n${table.trimEnd()}`].find((end) => text.endsWith(end));
      const cut = appended && text.slice(0, -appended.length);
      const isGone = cut && valueAt(parseToml(cut, path), SERVERS, 'baton') === undefined;
      return isGone ? cut : withEntry(text, path, undefined);
    },
  };
}

function withEntry(text: string, path: string, entry: Table | undefined): string {
  const document = parseToml(text, path);
  const servers = document[SERVERS] ?? {};
  if (!isRecord(servers)) throw invalid('SYNTAX_ERROR', `${path}: ${SERVERS} should be a table.`);
  if (entry) servers.baton = entry;
  else delete servers.baton;
  if (Object.keys(servers).length > 0) document[SERVERS] = servers;
  else delete document[SERVERS];

  const patched = patch(text, document);
  if (isToml(patched)) return patched;
  throw invalid(
    'SYNTAX_ERROR',
    `${path} could not be edited safely. Edit [${SERVERS}.baton] yourself.`,
  );
}

function parseToml(text: string, path: string): Table {
  try {
    return parse(text);
  } catch (error) {
    const line = numberAt(error, 'line');
    const problem = messageOf(error).trim().split('\n').at(-1);
    const where = line === undefined ? '' : ` at line ${line}`;
    throw invalid('SYNTAX_ERROR', `${path} is not valid${where}: ${problem}.`, { line });
  }
}

function isToml(text: string): boolean {
  try {
    return isRecord(parse(text));
  } catch {
    return false;
  }
}
