import { closeSync, openSync, writeSync } from 'node:fs';
import type { Context } from '../engine/context.ts';
import { messageOf } from '../kernel/errors.ts';
import { plural } from '../kernel/text.ts';

/** Of a longer output, this many characters are kept from its start and from its end. */
const KEPT = { start: 16 * 2 ** 20, end: 2 ** 20 };

/** What an agent printed, as it printed it. The start is written at once, so that a crash keeps it. */
export class RawLog {
  readonly #ctx: Context;
  readonly #path: string;
  readonly #descriptor: number;
  readonly #end: string[] = [];
  #written = 0;
  #held = 0;
  #dropped = 0;
  #isBroken = false;

  constructor(ctx: Context, path: string) {
    this.#ctx = ctx;
    this.#path = path;
    this.#descriptor = openSync(path, 'a');
  }

  write(chunk: string): void {
    if (this.#written < KEPT.start) {
      this.#append(chunk);
      return;
    }
    this.#end.push(chunk);
    this.#held += chunk.length;
    while (this.#held > KEPT.end) {
      const length = this.#end.shift()?.length ?? 0;
      this.#held -= length;
      this.#dropped += length;
    }
  }

  close(): void {
    if (this.#dropped > 0) {
      this.#append(`\n[About ${plural(this.#dropped, 'character')} are left out here.]\n`);
    }
    this.#append(this.#end.join(''));
    closeSync(this.#descriptor);
  }

  #append(text: string): void {
    this.#written += text.length;
    try {
      if (!this.#isBroken) writeSync(this.#descriptor, text);
    } catch (error) {
      this.#isBroken = true;
      this.#ctx.warn(`The rest of the output is not kept in ${this.#path}: ${messageOf(error)}`);
    }
  }
}
