import { isUtf8 } from 'node:buffer';
import { createRequire } from 'node:module';
import { TextDecoder } from 'node:util';
import type * as SingleByte from '@exodus/bytes/single-byte.js';
import type * as Chardet from 'jschardet';
import { invalid } from './errors.ts';

// The detector takes a tenth of a second to load, and UTF-8 needs neither of these.
const load = createRequire(import.meta.url);
const chardet = (): typeof Chardet => load('jschardet');
// Some Node 20 releases decode Windows-1252 as Latin-1, and none can encode it.
const singleByte = (): typeof SingleByte => load('@exodus/bytes/single-byte.js');

export type Encoding = 'utf-8' | 'utf-16le' | 'utf-16be' | 'windows-1252';

export interface DecodedText {
  /** Without a byte-order mark, and with `\n` line ends. */
  text: string;
  encoding: Encoding;
  byteOrderMark: boolean;
  lineEnd: '\n' | '\r\n';
}

/** The one place where bytes that a person saved become text. */
export function decodeText(bytes: Uint8Array, name: string): DecodedText {
  const { raw, encoding } = decodeBytes(bytes, name);
  if (raw.includes('\0')) throw notText(name, raw);
  const byteOrderMark = raw.startsWith('\ufeff');
  return {
    text: normaliseText(raw),
    encoding,
    byteOrderMark,
    lineEnd: raw.includes('\r\n') ? '\r\n' : '\n',
  };
}

/** Text without byte-order marks at its start, even one read as Windows-1252, and with `\n` line ends. */
export function normaliseText(raw: string): string {
  return raw.replace(/^(?:\ufeff|ï»¿)+/, '').replace(/\r\n?/g, '\n');
}

/** Text that was copied from a web page has no-break spaces. This keeps every offset as it was. */
export function withPlainSpaces(text: string): string {
  return text.replaceAll('\u00a0', ' ');
}

/** The lines of a file that may be too large to hold, in UTF-8 or UTF-16. */
export async function* decodeLines(chunks: AsyncIterable<Uint8Array>, name: string) {
  let encoding: Encoding | undefined;
  let decoder: TextDecoder | undefined;
  const decode = (chunk?: Uint8Array) => {
    // The first chunk may end inside a character, so only a NUL is a reason to doubt UTF-8.
    encoding ??= chunk?.includes(0) ? detectEncoding(chunk) : 'utf-8';
    decoder ??= new TextDecoder(encoding, { fatal: true });
    try {
      return decoder.decode(chunk, { stream: chunk !== undefined });
    } catch {
      throw brokenText(name, encoding);
    }
  };
  let unfinished = '';
  for await (const chunk of chunks) {
    const [first = '', ...others] = decode(chunk).split('\n');
    unfinished += first;
    for (const line of others) {
      yield unfinished.replace(/\r$/, '');
      unfinished = line;
    }
  }
  yield unfinished + decode();
}

/** Turns edited text back into bytes, saved the way that the original was. */
export function encodeLike(original: Omit<DecodedText, 'text'>, text: string): Uint8Array {
  const raw = (original.byteOrderMark ? '\ufeff' : '') + text.replaceAll('\n', original.lineEnd);
  if (original.encoding === 'utf-16le') return Buffer.from(raw, 'utf16le');
  if (original.encoding === 'utf-16be') return Buffer.from(raw, 'utf16le').swap16();
  try {
    if (original.encoding === 'windows-1252')
      return Buffer.from(singleByte().windows1252fromString(raw));
  } catch {
    // Text that the old encoding cannot hold moves the file to UTF-8, rather than being lost.
  }
  return Buffer.from(raw, 'utf8');
}

function detectEncoding(bytes: Uint8Array): Encoding {
  if (isUtf8(bytes) && !bytes.includes(0)) return 'utf-8';
  const detectEncodings = ['UTF-16', 'UTF-16LE', 'UTF-16BE', 'windows-1252'];
  const { encoding } = chardet().detect(bytes, { detectEncodings });
  if (!encoding?.toLowerCase().startsWith('utf-16')) return 'windows-1252';
  return encoding === 'utf-16-be' || bytes[0] === 0xfe ? 'utf-16be' : 'utf-16le';
}

function decodeBytes(bytes: Uint8Array, name: string): { raw: string; encoding: Encoding } {
  const encoding = detectEncoding(bytes);
  if (encoding === 'windows-1252')
    return { raw: singleByte().windows1252toString(bytes), encoding };
  try {
    const raw = new TextDecoder(encoding, { fatal: true, ignoreBOM: true }).decode(bytes);
    return { raw, encoding };
  } catch {
    throw brokenText(name, encoding);
  }
}

function notText(name: string, start: string) {
  const isOfficeFile = /^(PK|ÐÏ)/.test(start);
  const problem = isOfficeFile
    ? 'is a workbook or an archive, not text. Save the sheet as CSV.'
    : 'is a binary file, not text. Save it as UTF-8 text.';
  return invalid('NOT_TEXT', `${name} ${problem}`);
}

function brokenText(name: string, encoding: Encoding) {
  const problem = `is not whole ${encoding.toUpperCase()} text, and may have been cut short`;
  return invalid('NOT_TEXT', `${name} ${problem}. Save it again as UTF-8.`);
}
