import { shellQuote } from '../../kernel/text.ts';
import type { Folder } from './folder.ts';

/** Commands by name, in running order. */
export type Checks = Record<string, string>;

/** How one project is installed and checked. Commands and paths start from its folder. */
export interface Recipe {
  checks: Checks;
  /** It changes no tracked file, and writes no lockfile. */
  setup?: string | undefined;
  /** Build caches that notice for themselves when a source has changed. */
  keep?: string[];
  /** Ignore patterns for what the commands leave behind, each with a file that it would match. */
  outputs?: Record<string, string>;
  /** The folders of a workspace's packages, which these commands cover. */
  members?: string[];
}

export interface Toolchain {
  name: string;
  /** A folder with one of these files is a project. */
  manifests: string[];
  /** A project inside another is part of it, unless it has one of these files. */
  lockfiles: string[];
  recipeFor(folder: Folder): Recipe | Promise<Recipe>;
}

/** The command as it is run from outside its folder. */
export function inFolder(path: string, command: string): string {
  return path === '.' ? command : `cd ${shellQuote(path.replace(/^-/, './-'))} && ${command}`;
}
