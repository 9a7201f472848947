import { createWriteStream, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { invalid, refused } from '../../kernel/errors.ts';
import { formatBytes } from '../../kernel/limits.ts';

export const STANDARD_INPUT = 'standard input';

/** A path for a file that is removed when the command ends. */
export function temporaryPath(name: string): string {
  const folder = mkdtempSync(join(tmpdir(), 'baton-'));
  process.once('exit', () => rmSync(folder, { recursive: true, force: true }));
  return join(folder, name);
}

/** Standard input may be far larger than a request, so it reaches an operation as a file. */
export async function spoolInput(limit = Number.POSITIVE_INFINITY): Promise<string> {
  if (process.stdin.isTTY)
    throw invalid('NO_INPUT', 'Nothing is piped in. Name a file, or pipe one.');
  async function* limited(chunks: AsyncIterable<Buffer>) {
    let size = 0;
    for await (const chunk of chunks) {
      size += chunk.length;
      if (size > limit) {
        throw refused('TOO_LARGE', `Standard input is over the limit of ${formatBytes(limit)}.`, {
          limit,
        });
      }
      yield chunk;
    }
  }
  const path = temporaryPath(STANDARD_INPUT);
  await pipeline(process.stdin, limited, createWriteStream(path));
  return path;
}
