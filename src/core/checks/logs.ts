import { mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import type { Context } from '../../engine/context.ts';
import { DAY } from '../../kernel/clock.ts';
import { statIfPresent } from '../../kernel/files.ts';
import { randomId } from '../../kernel/ids.ts';
import { plural } from '../../kernel/text.ts';
import type { CheckResult } from '../../store/schema/queue.ts';

/** Of a longer output, this many characters are kept from its start and as many from its end. */
const HALF_A_LOG = 8_000_000;
const KEPT_DAYS = 14;
const KEPT_BYTES = 256 * 2 ** 20;

/** Collects a command's output in bounded memory. */
export class Transcript {
  #start = '';
  #end = '';
  #dropped = 0;

  write(chunk: string): void {
    if (this.#start.length < HALF_A_LOG) this.#start += chunk;
    else this.#end += chunk;
    // Cutting copies the text, so it waits until there is a lot to cut.
    if (this.#end.length > 2 * HALF_A_LOG) this.#cut();
  }

  finish(): { text: string; isWhole: boolean } {
    this.#cut();
    if (this.#dropped === 0) return { text: this.#start + this.#end, isWhole: true };
    // Whole lines only, as half a credential would not be recognised and masked.
    const start = this.#start.slice(0, this.#start.lastIndexOf('\n') + 1);
    const end = this.#end.slice(this.#end.indexOf('\n') + 1);
    const gap = `[About ${plural(this.#dropped, 'character')} are left out here.]\n`;
    return { text: start + gap + end, isWhole: false };
  }

  #cut(): void {
    this.#dropped += Math.max(0, this.#end.length - HALF_A_LOG);
    this.#end = this.#end.slice(-HALF_A_LOG);
  }
}

function logFolder(ctx: Context): string {
  return join(ctx.repository.stateDir, 'checks');
}

export interface Log {
  name: string;
  /** By the clock that dates files, which lags behind the system's. */
  startedAt: number;
}

export function openLog(ctx: Context): Log {
  mkdirSync(logFolder(ctx), { recursive: true, mode: 0o700 });
  const name = `${randomId('check')}.log`;
  const path = join(logFolder(ctx), name);
  writeFileSync(path, '');
  return { name, startedAt: statIfPresent(path)?.mtimeMs ?? Date.now() };
}

export function discardLog(ctx: Context, name: string): void {
  rmSync(join(logFolder(ctx), name), { force: true });
}

/** Writes the log, and removes the oldest of the others that are past the limits. */
export function keepLog(ctx: Context, name: string, output: string): void {
  writeFileSync(join(logFolder(ctx), name), output);
  const logs = readdirSync(logFolder(ctx)).map((file) => {
    const { size = 0, mtimeMs = 0 } = statIfPresent(join(logFolder(ctx), file)) ?? {};
    return { file, size, age: Date.now() - mtimeMs };
  });
  let bytes = 0;
  for (const { file, size, age } of logs.sort((one, other) => one.age - other.age)) {
    bytes += size;
    if (bytes > KEPT_BYTES || age > KEPT_DAYS * DAY) discardLog(ctx, file);
  }
}

/** Where all of a check's output is, if there is more of it than its result holds. */
export function logPathOf(ctx: Context, { log }: CheckResult): string | undefined {
  return log && join(logFolder(ctx), basename(log));
}

export function wholeOutputOf(ctx: Context, result: CheckResult): string {
  const path = logPathOf(ctx, result);
  if (path === undefined) return result.output;
  if (statIfPresent(path)) return readFileSync(path, 'utf8');
  const reason = `The rest is kept for up to ${KEPT_DAYS} days, on the machine that ran the check`;
  return `[This is only the end. ${reason}.]\n${result.output}`;
}
