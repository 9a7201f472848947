import type { Settings } from '../../kernel/settings/index.ts';
import { readFilesAt, readTexts } from '../../repo/objects.ts';
import { type FileVersion, listChanges, MODES } from '../../repo/patches.ts';
import { mayBeScript, scriptsBehind } from './check-scripts.ts';
import { type PathClass, pathClassifier } from './paths.ts';
import { languageOf, readSource, type Source } from './source/lexing.ts';

export interface Version extends FileVersion {
  /** Absent where nothing would read it, and for a binary or very large file. */
  text?: string | undefined;
  source?: Source | undefined;
}

export interface ChangedFile {
  path: string;
  role: PathClass;
  before?: Version | undefined;
  after?: Version | undefined;
}

/** What a submission did to the project's files. */
export interface Change {
  /** Null in a repository that had no commit. */
  base: string | null;
  commit: string;
  files: ChangedFile[];
  classify(path: string): PathClass;
}

export interface ChangeRequest {
  base: string | null;
  commit: string;
  /** Says which of the paths that differ are the worker's own doing. */
  isOwn(path: string): boolean;
}

export async function readChange(
  root: string,
  settings: Settings,
  { base, commit, isOwn }: ChangeRequest,
): Promise<Change> {
  const differences = await listChanges(root, { from: base, to: commit });
  const own = differences.filter(({ path }) => isOwn(path));
  let classify = pathClassifier(settings);
  if (base !== null && own.some(({ path }) => classify(path) === 'code' && mayBeScript(path))) {
    const commands = Object.values(settings.checks).map(({ run }) => run);
    const scripts = await scriptsBehind(commands, (paths) => readFilesAt(root, base, paths));
    classify = pathClassifier(settings, scripts);
  }

  const readable = own.filter(
    ({ path }) => languageOf(path) || classify(path) === 'harness' || mayBeScript(path),
  );
  const objects = readable.flatMap(({ before, after }) => [before.object, after.object]);
  const texts = await readTexts(root, objects);
  const read = (path: string, version: FileVersion): Version | undefined => {
    if (version.mode === MODES.absent) return undefined;
    const text = version.mode === MODES.link ? undefined : texts.get(version.object);
    return { ...version, text, source: text === undefined ? undefined : readSource(path, text) };
  };
  const files = own.map(({ path, before, after }) => ({
    path,
    role: classify(path),
    before: read(path, before),
    after: read(path, after),
  }));
  return { base, commit, files, classify };
}

/** Whether this is a file as an automatic merge left it, with both sides in it. */
export function hasConflicts(text: string | undefined): boolean {
  return text !== undefined && /^<{7} /m.test(text) && /^>{7} /m.test(text);
}

export function sourcesOf(files: readonly ChangedFile[], side: 'before' | 'after'): Source[] {
  return files.flatMap((file) => file[side]?.source ?? []);
}
