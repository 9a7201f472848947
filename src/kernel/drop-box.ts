import {
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';

export interface Note {
  name: string;
  /** When it was left, by this machine's clock. */
  at: number;
}

const NOTE_NAME = /^(\d+)-\d+-\d+\.json$/;

let dropped = 0;

/**
 * A folder in which a short-lived process leaves notes for a long-lived one. With a file for each
 * note, nobody needs a lock and no note is seen half written. They are not synced to disk: waiting
 * for that would cost more than losing the last few to a power cut.
 */
export class DropBox {
  readonly #folder: string;

  constructor(folder: string) {
    this.#folder = folder;
  }

  drop(content: object): void {
    dropped += 1;
    const path = join(
      this.#folder,
      `${Date.now()}-${process.pid}-${String(dropped).padStart(6, '0')}`,
    );
    mkdirSync(this.#folder, { recursive: true });
    writeFileSync(`${path}.tmp`, JSON.stringify(content));
    renameSync(`${path}.tmp`, `${path}.json`);
  }

  /** The oldest first. */
  list(): Note[] {
    const names = existsSync(this.#folder) ? readdirSync(this.#folder).sort() : [];
    return names.flatMap((name) => {
      const time = NOTE_NAME.exec(name)?.[1];
      return time === undefined ? [] : [{ name, at: Number(time) }];
    });
  }

  /** Undefined if the note is damaged, or another process has removed it. */
  read({ name }: Note): unknown {
    try {
      return JSON.parse(readFileSync(join(this.#folder, name), 'utf8'));
    } catch {
      return undefined;
    }
  }

  remove({ name }: Note): void {
    rmSync(join(this.#folder, name), { force: true });
  }
}
