import { isRecord, listAt, unique } from '../../kernel/collections.ts';
import { shellQuote } from '../../kernel/text.ts';
import type { FileEdit } from '../../repo/setup/changes.ts';
import type { HookEntries, Invocation, Launcher, ServerEntry } from '../client.ts';
import { textAt, textsAt } from '../fields.ts';
import { JsonDocument } from './json-document.ts';

type Steps = Record<'install' | 'remove', (document: JsonDocument) => void>;

function jsonEdit(path: string, purpose: string, steps: Steps, blank?: string): Required<FileEdit> {
  return {
    path,
    purpose,
    install(text) {
      const document = new JsonDocument(text ?? blank, path);
      steps.install(document);
      return document.text;
    },
    remove(text) {
      const document = new JsonDocument(text, path);
      const before = document.text;
      steps.remove(document);
      if (document.text === before) return text;
      return document.isEmpty || document.text === blank ? '' : document.text;
    },
  };
}

/** The two fields in which most clients keep a command line. */
export function commandAndArgs([command, ...args]: string[]) {
  return { command, args };
}

/** Reads a server's entry, in the shape of any client. One that names a URL has an empty `argv`. */
export function invocationIn(entry: unknown): Invocation | undefined {
  if (!isRecord(entry)) return undefined;
  const command = textAt(entry, 'command');
  const variables = entry.env ?? entry.environment;
  const env = Object.entries(isRecord(variables) ? variables : {});
  return {
    argv: command ? [command, ...textsAt(entry, 'args')] : textsAt(entry, 'command'),
    env: Object.fromEntries(env.map(([name, value]) => [name, String(value)])),
  };
}

export interface JsonServer {
  path: string;
  /** The key that holds the client's servers. */
  under: string;
  launcher: Launcher;
  /** The fields that start the server. */
  start: Record<string, unknown>;
  /** Fields that are only ever added: a value that the user has put there stays. */
  defaults?: Record<string, unknown>;
  /** What a new file starts from, if not an empty object. */
  blank?: string;
}

export function jsonServer(server: JsonServer): ServerEntry {
  const { path, under, launcher, start, defaults, blank } = server;
  const key = [under, 'baton'];
  const steps: Steps = {
    install(document) {
      if (document.get(key) === undefined) document.set(key, { ...start, ...defaults });
      for (const [field, value] of Object.entries(launcher.isChosen ? start : {})) {
        document.set([...key, field], value);
      }
      for (const [field, value] of Object.entries(defaults ?? {})) {
        if (document.get([...key, field]) === undefined) document.set([...key, field], value);
      }
    },
    remove: (document) => document.remove(key),
  };
  return {
    ...jsonEdit(path, 'MCP server', steps, blank),
    read: (text) => invocationIn(new JsonDocument(text, path).get(key)),
  };
}

/** One word in a list of the user's, such as the tools that need no approval. */
export function jsonListItem(path: string, purpose: string, key: string[], item: string): FileEdit {
  const indexIn = (document: JsonDocument) => listAt(document.get(key)).indexOf(item);
  return jsonEdit(path, purpose, {
    install(document) {
      if (indexIn(document) === -1) document.append(key, item);
    },
    remove(document) {
      if (indexIn(document) !== -1) document.remove([...key, indexIn(document)]);
    },
  });
}

export interface CommandHooks {
  path: string;
  /** The argument of `baton hook`. */
  dialect: string;
  launcher: Launcher;
  /** Each event, with the pattern of the tools that it is wanted for, and its time-out. */
  events: Record<string, { matcher?: string; timeout: number }>;
}

/** Hooks in the layout that Claude Code, Codex and Gemini CLI share. */
export function commandHooks({ path, dialect, launcher, events }: CommandHooks): HookEntries {
  const command = [...launcher.baton, 'hook', dialect].map(shellQuote).join(' ');
  // Other tools have a `hook claude` too.
  const isOurs = (text: string) =>
    text === command || new RegExp(`baton(?:(?!baton)\\S)*? hook ${dialect}\\b`).test(text);

  const find = (document: JsonDocument, event: string) =>
    listAt(document.get(['hooks', event])).flatMap((group, groupIndex) =>
      listAt(group, 'hooks').flatMap((hook, index, all) => {
        const found = textAt(hook, 'command') ?? '';
        const groupPath = ['hooks', event, groupIndex];
        const removable = all.length === 1 ? groupPath : [...groupPath, 'hooks', index];
        return isOurs(found) ? [{ command: found, removable }] : [];
      }),
    );
  const removeFrom = (document: JsonDocument, event: string) => {
    for (const { removable } of find(document, event).reverse()) document.remove(removable);
  };

  const edit = jsonEdit(path, 'hooks', {
    install(document) {
      for (const [event, { matcher, timeout }] of Object.entries(events)) {
        const isOutdated = find(document, event).some((hook) => hook.command !== command);
        if (launcher.isChosen && isOutdated) removeFrom(document, event);
        if (find(document, event).length > 0) continue;
        const hooks = [{ type: 'command', command, timeout }];
        document.append(['hooks', event], { matcher, hooks });
      }
    },
    remove(document) {
      const present = document.get(['hooks']);
      for (const event of Object.keys(isRecord(present) ? present : {}))
        removeFrom(document, event);
    },
  });
  return {
    ...edit,
    read(text) {
      const document = new JsonDocument(text, path);
      const names = Object.keys(events);
      const hooks = names.flatMap((event) => find(document, event));
      return {
        commands: unique(hooks.map((hook) => hook.command)),
        missing: names.filter((event) => find(document, event).length === 0),
      };
    },
  };
}
