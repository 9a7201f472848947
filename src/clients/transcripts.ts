import { createReadStream } from 'node:fs';
import { readdir } from 'node:fs/promises';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { parseEvent } from './headless.ts';

/** Where a client keeps its own record of one conversation. */
export interface TranscriptPlace {
  folder: string;
  /** How many levels of folders lie between that one and the file. */
  depth: number;
  /** How the file's name ends. */
  ending: string;
}

/** The transcript's entries that contain the word. A transcript that is not there has none. */
export async function* readTranscript(place: TranscriptPlace, word: string) {
  const path = await findTranscript(place);
  if (!path) return;
  for await (const line of createInterface({ input: createReadStream(path) })) {
    const entry = line.includes(word) ? parseEvent(line) : undefined;
    if (entry) yield entry;
  }
}

/** Folders are often named by date, so the search starts at the last. */
async function findTranscript(place: TranscriptPlace): Promise<string | undefined> {
  const { folder, depth, ending } = place;
  const names = await readdir(folder).catch(() => []);
  for (const name of names.sort().reverse()) {
    const path = join(folder, name);
    if (depth === 0 && name.endsWith(ending)) return path;
    const found = depth > 0 && (await findTranscript({ folder: path, depth: depth - 1, ending }));
    if (found) return found;
  }
  return undefined;
}
