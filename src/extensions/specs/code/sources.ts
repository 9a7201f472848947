import { messageOf } from '../../../kernel/errors.ts';
import { readTextFile } from '../../../kernel/files.ts';
import { confine } from '../../../repo/confine.ts';
import { git, splitEntries } from '../../../repo/git.ts';
import type { Location } from '../formats/document.ts';
import { firstSyntaxError, languageOf, parseSource, type SourceFile } from './syntax.ts';

/** Only generated code is larger. */
const LARGEST_SOURCE = 1024 * 1024;

/** Other people's code and built code. A route in there is not the project's work. */
const VENDORED_OR_BUILT =
  /(^|\/)(node_modules|vendor|\.?venv|site-packages|\.next)\/|^(dist|build)\/|\.(d\.[cm]?ts|min\.js)$/;

/** Tests and mock servers declare routes that the product does not serve. */
const TESTS =
  /(^|\/)(__tests__|__mocks__|testdata|tests?|e2e)\/|\.(test|spec|e2e-spec)\.\w+$|_test\.(go|py)$|(^|\/)(test_[^/]*|conftest)\.py$/;

export interface Flaw extends Location {
  message: string;
}

/** The code of a worktree as it is on disk. Each file is read and parsed once, when first needed. */
export class Sources {
  readonly worktree: string;
  /** Every file that git tracks or would track. */
  readonly files: Set<string>;
  /** The files that could not be read in full. */
  readonly flaws = new Map<string, Flaw>();
  readonly #texts = new Map<string, string>();
  readonly #parsed = new Map<string, SourceFile | undefined>();

  private constructor(worktree: string, files: string[]) {
    this.worktree = worktree;
    this.files = new Set(files);
  }

  static async of(worktree: string): Promise<Sources> {
    const list = async (...flags: string[]) =>
      splitEntries(await git(worktree, ['ls-files', '-z', ...flags]));
    const [listed, deleted] = await Promise.all([
      list('--cached', '--others', '--exclude-standard'),
      list('--deleted'),
    ]);
    const gone = new Set(deleted);
    return new Sources(
      worktree,
      listed.filter((path) => !gone.has(path) && !VENDORED_OR_BUILT.test(path)).sort(),
    );
  }

  /** The product's code in a folder. Tests count only when the folder is itself among them. */
  codeIn(folder: string): string[] {
    const prefix = folder === '' ? '' : `${folder}/`;
    // In Next.js, a folder named test is a step of a URL.
    const isTest = (path: string) =>
      TESTS.test(path.slice(prefix.length).replace(/(^|\/)app\/.*\/route\./, '$1route.'));
    return [...this.files].filter(
      (path) => path.startsWith(prefix) && languageOf(path) && !isTest(path),
    );
  }

  /** Empty for a file that cannot be read, which is then among the flaws. */
  text(path: string): string {
    const text = this.#texts.get(path) ?? this.#read(path);
    this.#texts.set(path, text);
    return text;
  }

  parse(path: string): SourceFile | undefined {
    if (this.#parsed.has(path)) return this.#parsed.get(path);
    const file = parseSource(path, this.text(path));
    const line = file && firstSyntaxError(file);
    if (line !== undefined)
      this.flaws.set(path, {
        file: path,
        line,
        message:
          'This is a syntax error, or syntax that Baton cannot read, so the file is not judged.',
      });
    this.#parsed.set(path, file);
    return file;
  }

  #read(path: string): string {
    try {
      return readTextFile(confine(this.worktree, path).absolute, LARGEST_SOURCE).text;
    } catch (error) {
      this.flaws.set(path, { file: path, message: `It was not read: ${messageOf(error)}` });
      return '';
    }
  }
}
