import { existsSync, readdirSync, readFileSync, rmdirSync, rmSync } from 'node:fs';
import { dirname } from 'node:path';
import { createTwoFilesPatch, diffArrays, FILE_HEADERS_ONLY } from 'diff';
import { groupBy, unique } from '../../kernel/collections.ts';
import { decodeText, encodeLike } from '../../kernel/decode.ts';
import { codeOf, messageOf } from '../../kernel/errors.ts';
import { readTextIfPresent, writeFileAtomically } from '../../kernel/files.ts';
import { type ConfinedPath, confine } from '../confine.ts';
import type { Repository } from '../repository.ts';
import type { FileEdit } from './changes.ts';
import { Ledger } from './ledger.ts';

/** Null stands for no file. */
type Content = Uint8Array | null;

interface FileChange {
  path: string;
  action: 'create' | 'update' | 'delete';
  purpose: string;
  diff: string;
  apply(): void;
}

interface SkippedFile {
  path: string;
  reason: string;
  /** The file is a link out of the repository, which is the user's choice and no fault. */
  isOutside: boolean;
}

export interface FileChanges {
  changes: FileChange[];
  skipped: SkippedFile[];
}

/** Works out what installing would change, and writes nothing. */
export function planInstall(repository: Repository, edits: FileEdit[]): Promise<FileChanges> {
  const ledger = new Ledger(repository);
  return planEachFile(repository, edits, async (file, current, edits) => {
    let text = current === null ? undefined : decodeText(current, file.relative).text;
    for (const edit of edits) text = await edit.install(text);
    const after = saveLike(current, text ?? '');
    const apply = () => {
      // In this order, a crash leaves at worst an entry that matches no file.
      ledger.record(file.absolute, current, after);
      writeFileAtomically(file.absolute, after);
    };
    return { after, apply };
  });
}

/** Works out what uninstalling would change, and writes nothing. */
export function planRemoval(repository: Repository, edits: FileEdit[]): Promise<FileChanges> {
  const ledger = new Ledger(repository);
  return planEachFile(repository, edits, async (file, current, edits) => {
    const original = ledger.original(file.absolute, current);
    const after = original && (await withoutEdits(original, file.relative, edits));
    const apply = () => {
      if (after) writeFileAtomically(file.absolute, after);
      else deleteWithEmptyFolders(file.absolute, repository.root);
      ledger.forget(file.absolute);
    };
    return { after, apply };
  });
}

async function withoutEdits(bytes: Uint8Array, name: string, edits: FileEdit[]): Promise<Content> {
  const before = decodeText(bytes, name).text;
  let text = before;
  for (const edit of edits.toReversed()) text = (await edit.remove?.(text)) ?? text;
  return text !== before && text.trim() === '' ? null : saveLike(bytes, text);
}

type Planner = (
  file: ConfinedPath,
  current: Content,
  edits: FileEdit[],
) => Promise<{ after: Content; apply(): void }>;

/** Edits are grouped by the file that they reach, as several names may be links to one. */
async function planEachFile(repository: Repository, edits: FileEdit[], planner: Planner) {
  const planned: FileChanges = { changes: [], skipped: [] };
  const skip = (path: string, error: unknown) => {
    const isOutside = codeOf(error) === 'PATH_OUTSIDE_WORKTREE';
    const reason = isOutside
      ? `${path} is a link that leads out of the repository, or nowhere.`
      : messageOf(error);
    if (planned.skipped.some((file) => file.path === path)) return;
    planned.skipped.push({ path, reason, isOutside });
  };
  const located = edits.flatMap((edit) => {
    try {
      return [{ edit, target: confine(repository.root, edit.path).relative }];
    } catch (error) {
      skip(edit.path, error);
      return [];
    }
  });
  for (const [path, group] of groupBy(located, ({ target }) => target)) {
    try {
      const file = confine(repository.root, path);
      const current = readTextIfPresent(file.absolute) ? readFileSync(file.absolute) : null;
      const own = group.map(({ edit }) => edit);
      const { after, apply } = await planner(file, current, own);
      if (current && after ? current.equals(after) : current === after) continue;
      const action = current === null ? 'create' : after === null ? 'delete' : 'update';
      const purpose = unique(own.map((edit) => edit.purpose)).join(', ');
      planned.changes.push({ path, action, purpose, diff: diffOf(path, current, after), apply });
    } catch (error) {
      skip(path, error);
    }
  }
  return planned;
}

/** Each line that stays keeps its own line end, even in a file that mixes them. */
function saveLike(original: Content, text: string): Uint8Array {
  if (original === null) return Buffer.from(text);
  const decoded = decodeText(original, 'the file');
  if (decoded.text === text) return original;
  if (decoded.encoding.startsWith('utf-16')) return encodeLike(decoded, text);

  const lineEnds =
    Buffer.from(original)
      .toString('latin1')
      .match(/\r\n?|\n/g) ?? [];
  const linesOf = (whole: string) => whole.split(/(?<=\n)/);
  let row = 0;
  let saved = '';
  for (const { added, removed, value } of diffArrays(linesOf(decoded.text), linesOf(text))) {
    for (const line of value) {
      const lineEnd = (added ? undefined : lineEnds[row++]) ?? decoded.lineEnd;
      if (!removed) saved += line.replace('\n', lineEnd);
    }
  }
  return encodeLike({ ...decoded, lineEnd: '\n' }, saved);
}

function diffOf(path: string, before: Content, after: Content): string {
  const textOf = (content: Content) => (content ? decodeText(content, path).text : '');
  return createTwoFilesPatch(
    before ? `a/${path}` : '/dev/null',
    after ? `b/${path}` : '/dev/null',
    textOf(before),
    textOf(after),
    undefined,
    undefined,
    { context: 3, headerOptions: FILE_HEADERS_ONLY },
  );
}

function deleteWithEmptyFolders(path: string, root: string): void {
  rmSync(path, { force: true });
  for (let folder = dirname(path); folder !== root; folder = dirname(folder)) {
    if (!existsSync(folder) || readdirSync(folder).length > 0) return;
    rmdirSync(folder);
  }
}
