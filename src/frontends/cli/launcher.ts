#!/usr/bin/env node
/**
 * The `baton` command. It loads the bundle's CommonJS chunks through V8's code cache, so that a start
 * need not compile them, which saves about a third of its time. Node has this built in only from
 * 22.8, as `module.enableCompileCache`.
 */
import type { main } from './main.ts';

// An `import` of a built-in module evaluates all its lazy exports, which costs milliseconds.
const fs = process.getBuiltinModule('node:fs');
const { join } = process.getBuiltinModule('node:path');
const { Script } = process.getBuiltinModule('node:vm');
const { createRequire } = process.getBuiltinModule('node:module');

const UNUSED_AFTER = 7 * 24 * 3600 * 1000;
/** Node's own exit code for a program that ran out of work while it was still waiting. */
const NEVER_FINISHED = 13;
const OPENING = Buffer.from('(function (exports, require, module, __filename, __dirname) {');
const CLOSING = Buffer.from('\n})');
const bundle = import.meta.dirname;
const requireOther = createRequire(import.meta.url);
const loaded = new Map<string, { exports: unknown }>();
const uncached = new Map<string, InstanceType<typeof Script>>();
const cacheFolder = findCacheFolder();
/** A cache holds only the functions that ran, and those differ from command to command. */
const command = process.argv
  .slice(2)
  .find((word) => /^[a-z-]{3,20}$/.test(word) && word[0] !== '-');

/** Cached code is run as it is found, so the folder must be this user's alone. */
function findCacheFolder(): string | undefined {
  if (process.env.NODE_DISABLE_COMPILE_CACHE || process.env.NODE_V8_COVERAGE) return undefined;
  const user = process.getuid?.();
  const folder = join(process.env.TMPDIR || '/tmp', `baton-code-cache-${user}`);
  try {
    if (!fs.existsSync(folder)) fs.mkdirSync(folder, { mode: 0o700 });
    const stats = fs.lstatSync(folder);
    return stats.isDirectory() && stats.uid === user && (stats.mode & 0o077) === 0
      ? folder
      : undefined;
  } catch {
    return undefined;
  }
}

function load(request: string): unknown {
  if (!request.startsWith('./')) return requireOther(request);
  const known = loaded.get(request);
  if (known) return known.exports;

  const filename = join(bundle, request);
  // V8 checks only the length of the source. A chunk's name has a hash of its content.
  const cacheFile =
    cacheFolder && join(cacheFolder, `${request}.${command}.${process.version}.${process.arch}`);
  const isCached = cacheFile !== undefined && request !== './main.cjs';
  const cachedData = isCached && fs.existsSync(cacheFile) ? fs.readFileSync(cacheFile) : undefined;
  // Joined as bytes, as joining text would leave a second copy of a large chunk on the heap.
  const source = Buffer.concat([OPENING, readChunk(filename), CLOSING]).toString();
  const script = new Script(source, { filename, cachedData });
  if (isCached && (!cachedData || script.cachedDataRejected)) uncached.set(cacheFile, script);

  const module = { exports: {} };
  loaded.set(request, module);
  try {
    script.runInThisContext()(module.exports, load, module, filename, bundle);
  } catch (error) {
    // Otherwise the next request would get a chunk that has run only in part.
    loaded.delete(request);
    throw error;
  }
  return module.exports;
}

/** Fails with the code that `require` gives. An upgrade removes the chunks of a running server. */
function readChunk(filename: string): Buffer {
  if (fs.existsSync(filename)) return fs.readFileSync(filename);
  const error = new Error(`Cannot find ${filename}, a part of Baton`);
  throw Object.assign(error, { code: 'MODULE_NOT_FOUND' });
}

/** Saved at the end, so that the cache also has the functions that were compiled on first use. */
function saveCache(): void {
  if (cacheFolder === undefined || uncached.size === 0) return;
  try {
    for (const [file, script] of uncached) {
      fs.writeFileSync(`${file}.${process.pid}`, script.createCachedData());
      fs.renameSync(`${file}.${process.pid}`, file);
    }
    for (const name of fs.readdirSync(cacheFolder)) {
      const file = join(cacheFolder, name);
      if (Date.now() - fs.statSync(file).mtimeMs > UNUSED_AFTER) fs.rmSync(file);
    }
  } catch {
    // A full or read-only disk only makes the next start slower.
  }
}

process.on('exit', saveCache);
process.exitCode = NEVER_FINISHED;
void (load('./main.cjs') as { main: typeof main }).main(process.argv.slice(2)).then((exitCode) => {
  process.exitCode = exitCode;
});
