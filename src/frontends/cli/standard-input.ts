import { createWriteStream, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { decodeText } from '../../kernel/decode.ts';
import { invalid } from '../../kernel/errors.ts';
import { formatBytes, LIMITS } from '../../kernel/limits.ts';

export const STANDARD_INPUT = 'standard input';

/** A path for a file that is removed when the command ends. */
export function temporaryPath(name: string): string {
  const folder = mkdtempSync(join(tmpdir(), 'baton-'));
  process.once('exit', () => rmSync(folder, { recursive: true, force: true }));
  return join(folder, name);
}

export async function readStandardInput(): Promise<string> {
  const chunks: Buffer[] = [];
  for await (const chunk of inputUpTo(LIMITS.requestBytes)) chunks.push(chunk);
  return decodeText(Buffer.concat(chunks), STANDARD_INPUT).text;
}

/** Standard input may be far larger than a request, so it reaches an operation as a file. */
export async function spoolInput(limit = Number.POSITIVE_INFINITY): Promise<string> {
  const path = temporaryPath(STANDARD_INPUT);
  await pipeline(inputUpTo(limit), createWriteStream(path));
  return path;
}

async function* inputUpTo(limit: number): AsyncGenerator<Buffer> {
  if (process.stdin.isTTY) {
    throw invalid('NO_INPUT', 'Nothing is piped in. Name a file, or pipe one.');
  }
  let size = 0;
  for await (const chunk of process.stdin) {
    size += chunk.length;
    if (size > limit) {
      const message = `Standard input is over the limit of ${formatBytes(limit)}.`;
      throw invalid('TOO_LARGE', message, { limit });
    }
    yield chunk;
  }
}
