import { posix } from 'node:path';
import { translateGo } from './go.ts';
import { isPythonFolder, pythonFileOf, resolveImport } from './imports.ts';
import { translateJavaScript } from './javascript.ts';
import { translatePython } from './python.ts';
import type { Sources } from './sources.ts';
import { type Language, languageOf } from './syntax.ts';
import type { Term } from './terms.ts';
import {
  fieldOf,
  GAP,
  type Scope,
  type Slot,
  type Structure,
  structure,
  unknown,
  type Value,
} from './values.ts';

const TRANSLATORS = { javascript: translateJavaScript, python: translatePython, go: translateGo };

/** Loads each of a project's modules once, and gives what it exports. */
export class Modules {
  readonly #sources: Sources;
  readonly #run: (terms: Term[], scope: Scope) => void;
  readonly #loaded = new Map<string, Structure>();
  readonly #resolved = new Map<string, string | undefined>();
  readonly #scopes = new Map<string, Scope>();

  constructor(sources: Sources, run: (terms: Term[], scope: Scope) => void) {
    this.#sources = sources;
    this.#run = run;
  }

  load(file: string): Value {
    const language = languageOf(file) ?? 'javascript';
    const id =
      language === 'go'
        ? posix.dirname(file)
        : posix.normalize(file.replace(/(^|\/)__init__\.py$|\.py$/, ''));
    return this.#module(language, id);
  }

  /** The top-level names of a file that has been loaded. */
  scopeOf(file: string): Scope | undefined {
    return this.#scopes.get(file);
  }

  import(from: string, specifier: string): Value {
    if (specifier.includes(GAP)) return unknown();
    const language = languageOf(from) ?? 'javascript';
    const key = [language, posix.dirname(from), specifier].join(GAP);
    if (!this.#resolved.has(key))
      this.#resolved.set(key, resolveImport(this.#sources, from, specifier));
    const id = this.#resolved.get(key);
    if (id !== undefined) return this.#module(language, id);
    return { ...unknown(specifier), isFromPackage: !/^(\.|[@~]\/)/.test(specifier) };
  }

  #module(language: Language, id: string): Value {
    const key = `${language} ${id}`;
    const holder = this.#loaded.get(key) ?? this.#start(key, language, id);
    // Read each time, as `module.exports` may have been replaced.
    return fieldOf(holder, 'exports') ?? unknown();
  }

  #start(key: string, language: Language, id: string): Structure {
    const exports = structure();
    const holder = structure([['exports', exports]]);
    this.#loaded.set(key, holder);
    if (language === 'python')
      exports.findMissing = (name) => this.#submodule(posix.join(id, name));
    const variables =
      language === 'javascript'
        ? new Map<string, Slot>([
            ['module', holder],
            ['exports', exports],
          ])
        : exports.fields;
    const units = this.#filesOf(language, id).flatMap((file) => {
      const root = this.#sources.parse(file)?.root;
      const scope = { file, variables, exports, results: [] };
      this.#scopes.set(file, scope);
      return root ? { scope, ...TRANSLATORS[language](root) } : [];
    });
    for (const { declarations, scope } of units) this.#run(declarations, scope);
    for (const { statements, scope } of units) this.#run(statements, scope);
    return holder;
  }

  #submodule(id: string): Value | undefined {
    const exists = pythonFileOf(this.#sources, id) || isPythonFolder(this.#sources, id);
    return exists ? this.#module('python', id) : undefined;
  }

  #filesOf(language: Language, id: string): string[] {
    if (language === 'javascript') return [id];
    if (language === 'python') return [pythonFileOf(this.#sources, id) ?? []].flat();
    return [...this.#sources.files].filter(
      (path) => /(?<!_test)\.go$/.test(path) && posix.dirname(path) === id,
    );
  }
}
