import { rmSync } from 'node:fs';
import { join } from 'node:path';
import * as z from 'zod';
import { readTextIfPresent, writeFileAtomically } from '../../kernel/files.ts';
import { sha256 } from '../../kernel/ids.ts';
import { LIMITS } from '../../kernel/limits.ts';
import type { Repository } from '../repository.ts';

const entrySchema = z.object({
  /** The bytes that were there, in base 64. Null if there was no file. */
  before: z.base64().nullable(),
  /** The digest of the bytes that Baton left. */
  after: z.string(),
});

const ledgerSchema = z.record(z.string(), entrySchema);

/** What each file held before Baton changed it. It is kept in the git folder, by absolute path. */
export class Ledger {
  readonly #file: string;
  readonly #entries: z.output<typeof ledgerSchema>;

  constructor({ stateDir }: Repository) {
    this.#file = join(stateDir, 'setup-ledger.json');
    this.#entries = readEntries(this.#file);
  }

  /** The file as it was before Baton's changes if nobody has changed it since, else as it is. */
  original(path: string, current: Uint8Array | null): Uint8Array | null {
    const entry = this.#entries[path];
    if (!entry || current === null || sha256(current) !== entry.after) return current;
    return entry.before === null ? null : Buffer.from(entry.before, 'base64');
  }

  record(path: string, before: Uint8Array | null, after: Uint8Array): void {
    const original = this.original(path, before);
    this.#entries[path] = {
      before: original && Buffer.from(original).toString('base64'),
      after: sha256(after),
    };
    this.#save();
  }

  forget(path: string): void {
    delete this.#entries[path];
    this.#save();
  }

  #save(): void {
    if (Object.keys(this.#entries).length === 0) rmSync(this.#file, { force: true });
    else writeFileAtomically(this.#file, JSON.stringify(this.#entries));
  }
}

function readEntries(file: string): z.output<typeof ledgerSchema> {
  try {
    return ledgerSchema.parse(
      JSON.parse(readTextIfPresent(file, LIMITS.importBytes)?.text ?? '{}'),
    );
  } catch {
    // Without a ledger, Baton's parts are still found and removed, as they are in a fresh clone.
    return {};
  }
}
