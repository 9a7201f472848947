import type { FileEdit } from '../repo/setup/changes.ts';
import type { Headless } from './headless.ts';

export const CLIENT_NAMES = ['claude', 'codex', 'gemini', 'opencode', 'cursor', 'copilot'] as const;
export type ClientName = (typeof CLIENT_NAMES)[number];

/** How a client's files start Baton. They are committed, so this holds no path of one machine. */
export interface Launcher {
  /** The words that stand for `baton`. */
  baton: string[];
  /** The words that start the MCP server. */
  server: string[];
  /** The user asked for these words, so they replace those of an entry that is there already. */
  isChosen: boolean;
}

/** A program with its arguments, and what it needs added to the environment. */
export interface Invocation {
  argv: string[];
  env: Record<string, string>;
}

/** Baton's entry among a client's MCP servers. */
export interface ServerEntry extends FileEdit {
  /** The server as the file now has it. Throws if the file does not parse. */
  read(text: string): Invocation | undefined;
}

export interface HookEntries extends FileEdit {
  /** The shell command of each hook that the file has, and the events that lack one. */
  read(text: string): { commands: string[]; missing: string[] };
}

interface ClientFiles {
  server: ServerEntry;
  hooks: HookEntries;
  /** The file of instructions that the client reads. */
  instructions: string;
  others?: FileEdit[];
}

/** Everything that differs between coding clients, but for hook payloads: see hooks/. */
export interface Client {
  name: ClientName;
  title: string;
  /** Any of these on the PATH, or in the repository, shows that the client is in use. */
  signs: { programs: string[]; paths: string[] };
  files(root: string, launcher: Launcher): ClientFiles;
  /** What the user must still allow in the client. No file in a repository can do that. */
  approval: string;
  headless?: Headless;
}
