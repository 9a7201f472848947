import { isAscii, isUtf8 } from 'node:buffer';
import { TextDecoder } from 'node:util';
import { invalid } from './errors.ts';

/** What Windows-1252 puts at 0x80 to 0x9F. Some Node 20 releases decode that label as Latin-1. */
const WINDOWS_1252 = '€\u0081‚ƒ„…†‡ˆ‰Š‹Œ\u008dŽ\u008f\u0090‘’“”•–—˜™š›œ\u009džŸ';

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

/** Text without byte-order marks at its start, and with `\n` line ends. */
export function normaliseText(raw: string): string {
  return raw.replace(/^\ufeff+/, '').replace(/\r\n?/g, '\n');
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
    encoding ??= guessUnicodeEncoding(chunk ?? new Uint8Array());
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
  if (original.encoding === 'windows-1252') {
    const narrow = raw.replace(/[\u0100-\uffff]/g, (character) => {
      const position = WINDOWS_1252.indexOf(character);
      return position === -1 ? character : String.fromCharCode(0x80 + position);
    });
    // Text that the old encoding cannot hold moves the file to UTF-8, rather than being lost.
    if (!/[\u0100-\uffff]/.test(narrow)) return Buffer.from(narrow, 'latin1');
  }
  return Buffer.from(raw, 'utf8');
}

function decodeBytes(bytes: Uint8Array, name: string): { raw: string; encoding: Encoding } {
  const encoding = guessUnicodeEncoding(bytes);
  if (encoding === 'utf-8' && !isUtf8(bytes)) return decodeByLine(Buffer.from(bytes));
  try {
    const raw = new TextDecoder(encoding, { fatal: true, ignoreBOM: true }).decode(bytes);
    return { raw, encoding };
  } catch {
    throw brokenText(name, encoding);
  }
}

/** One line that an old Windows program appended must not garble the UTF-8 before it. */
function decodeByLine(bytes: Buffer): { raw: string; encoding: Encoding } {
  let encoding: Encoding = 'windows-1252';
  const raw = bytes.toString('latin1').replace(/^\xef\xbb\xbf|[^\n]+/g, (narrow) => {
    const line = Buffer.from(narrow, 'latin1');
    if (isAscii(line)) return narrow;
    if (!isUtf8(line)) {
      return narrow.replace(/[\x80-\x9f]/g, (byte) =>
        WINDOWS_1252.charAt(byte.charCodeAt(0) - 0x80),
      );
    }
    encoding = 'utf-8';
    return line.toString();
  });
  return { raw, encoding };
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

function guessUnicodeEncoding([first, second, third, fourth]: Uint8Array): Encoding {
  if (first === 0xff && second === 0xfe) return 'utf-16le';
  if (first === 0xfe && second === 0xff) return 'utf-16be';
  // With no mark, UTF-16 shows itself by the empty half of its first two ASCII characters.
  if (first && third && second === 0 && fourth === 0) return 'utf-16le';
  if (second && fourth && first === 0 && third === 0) return 'utf-16be';
  return 'utf-8';
}
