import {
  closeSync,
  existsSync,
  fsyncSync,
  lstatSync,
  mkdirSync,
  mkdtempSync,
  openSync,
  readdirSync,
  readFileSync,
  readSync,
  realpathSync,
  renameSync,
  rmSync,
  type Stats,
  statSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, dirname, isAbsolute, join, relative, resolve, sep } from 'node:path';
import { fileURLToPath } from 'node:url';
import { MINUTE } from './clock.ts';
import { type DecodedText, decodeText } from './decode.ts';
import { codeOf, invalid, missing } from './errors.ts';
import { randomId } from './ids.ts';
import { formatBytes, LIMITS } from './limits.ts';

/** An absolute path from a path or a `file://` URI, which is how some clients name a folder. */
export function toPath(pathOrUri: string, base = process.cwd()): string {
  if (!/^file:\/\//i.test(pathOrUri)) return resolve(base, pathOrUri);
  try {
    return resolve(fileURLToPath(pathOrUri));
  } catch {
    throw invalid('INVALID_PATH', `${pathOrUri} is not a local file URI. Give a plain path.`);
  }
}

/** Follows links as far as the path exists, and keeps the rest as written. */
export function realPath(path: string): string {
  if (existsSync(path)) return realpathSync(path);
  const parent = dirname(path);
  return parent === path ? path : join(realPath(parent), basename(path));
}

export function isInside(folder: string, path: string): boolean {
  const route = relative(folder, path);
  return route !== '..' && !route.startsWith(`..${sep}`) && !isAbsolute(route);
}

/** Undefined for any path that cannot be reached, such as one below a file or in a loop of links. */
export function statIfPresent(path: string): Stats | undefined {
  try {
    return statSync(path, { throwIfNoEntry: false });
  } catch {
    return undefined;
  }
}

/** As `statIfPresent`, but a link is described instead of followed. */
export function lstatIfPresent(path: string): Stats | undefined {
  try {
    return lstatSync(path, { throwIfNoEntry: false });
  } catch {
    return undefined;
  }
}

export function readTextFile(path: string, limit: number = LIMITS.requestBytes): DecodedText {
  return decodeText(readBytes(path, limit), path);
}

export function readBytes(path: string, limit: number): Buffer {
  const stats = statSync(path, { throwIfNoEntry: false });
  if (!stats) throw missing('FILE_NOT_FOUND', `${path} does not exist. Check the path.`, { path });
  if (stats.isDirectory()) {
    throw invalid('NOT_A_FILE', `${path} is a folder. Name a file in it.`, { path });
  }
  if (stats.size > limit) {
    const sizes = `${formatBytes(stats.size)}, over the limit of ${formatBytes(limit)}`;
    throw invalid('TOO_LARGE', `${path} is ${sizes}. Split it.`, { path, limit });
  }
  return stats.isFile() ? readFileSync(path) : readUnsized(path, limit);
}

/** A pipe or a device does not say how much it holds, and may never end. */
function readUnsized(path: string, limit: number): Buffer {
  const descriptor = openSync(path, 'r');
  try {
    const buffer = Buffer.alloc(64 * 1024);
    const chunks: Buffer[] = [];
    for (let size = 0; size <= limit; ) {
      const length = readSync(descriptor, buffer);
      if (length === 0) return Buffer.concat(chunks);
      chunks.push(Buffer.from(buffer.subarray(0, length)));
      size += length;
    }
    const message = `${path} holds more than the limit of ${formatBytes(limit)}. Split it.`;
    throw invalid('TOO_LARGE', message, { path, limit });
  } finally {
    closeSync(descriptor);
  }
}

export function readTextIfPresent(path: string, limit?: number): DecodedText | undefined {
  try {
    return readTextFile(path, limit);
  } catch (error) {
    if (['FILE_NOT_FOUND', 'ENOENT', 'ENOTDIR'].includes(codeOf(error) ?? '')) return undefined;
    throw error;
  }
}

/** Replaces a file whole or not at all. A link stays a link, and the file keeps its mode. */
export function writeFileAtomically(path: string, content: string | Uint8Array): void {
  const target = realPath(path);
  mkdirSync(dirname(target), { recursive: true });
  sweepDrafts(dirname(target));
  const draft = join(dirname(target), `.${randomId('baton')}.tmp`);
  try {
    const descriptor = openSync(draft, 'wx', statSync(target, { throwIfNoEntry: false })?.mode);
    try {
      writeFileSync(descriptor, content);
      fsyncSync(descriptor);
    } finally {
      closeSync(descriptor);
    }
    renameSync(draft, target);
  } catch (error) {
    rmSync(draft, { force: true });
    throw error;
  }
}

/** Gives the work an empty private folder that lasts only as long as it does. */
export async function withScratchFolder<T>(name: string, work: (folder: string) => Promise<T>) {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), `baton-${name}-`)));
  try {
    return await work(folder);
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}

/** Whether a path is a file that `writeFileAtomically` has not yet moved into place. */
export function isDraft(path: string): boolean {
  return /(^|\/)\.baton_[0-9a-f]{12}\.tmp$/.test(path);
}

const sweptFolders = new Set<string>();

/** A process that is killed in mid-write leaves its draft behind, for the next one to remove. */
function sweepDrafts(folder: string): void {
  if (sweptFolders.has(folder)) return;
  sweptFolders.add(folder);
  for (const name of readdirSync(folder).filter(isDraft)) {
    const stats = statSync(join(folder, name), { throwIfNoEntry: false });
    if (stats && Date.now() - stats.mtimeMs > MINUTE) rmSync(join(folder, name), { force: true });
  }
}
