import { type DecodedText, encodeLike } from '../../kernel/decode.ts';
import { writeIn } from '../journal/api.ts';
import type { Compressed } from './compression/compressing.ts';
import { countLines } from './compression/triggers.ts';
import type { StatusFileOutcome } from './views.ts';

/** The archive is written first: a crash between the two repeats some lines, and loses none. */
export function saveStatus(
  file: { root: string; path: string; before: DecodedText | undefined },
  uncompressed: string,
  compressed: Compressed | undefined,
): StatusFileOutcome {
  const { root, path, before } = file;
  const encoded = (text: string) => (before ? encodeLike(before, text) : text);
  const text = compressed?.text ?? uncompressed;
  const changed = text !== before?.text;
  if (compressed) writeIn(root, compressed.archive.path, encoded(compressed.archive.text));
  if (changed) writeIn(root, path, encoded(text));
  return { path, lines: countLines(text), changed, compression: compressed?.report ?? null };
}
