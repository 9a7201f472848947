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
  const { raw, encoding } = decodeBytes(bytes);
  if (raw.includes('\0')) {
    throw invalid('NOT_TEXT', `${name} is a binary file, not text. Save it as UTF-8 text.`);
  }
  const byteOrderMark = raw.startsWith('\ufeff');
  return {
    text: raw.slice(byteOrderMark ? 1 : 0).replace(/\r\n?/g, '\n'),
    encoding,
    byteOrderMark,
    lineEnd: raw.includes('\r\n') ? '\r\n' : '\n',
  };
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

function decodeBytes(bytes: Uint8Array): { raw: string; encoding: Encoding } {
  const encoding = guessUnicodeEncoding(bytes);
  try {
    const raw = new TextDecoder(encoding, { fatal: true, ignoreBOM: true }).decode(bytes);
    return { raw, encoding };
  } catch {
    const raw = Buffer.from(bytes)
      .toString('latin1')
      .replace(/[\u0080-\u009f]/g, (byte) => WINDOWS_1252.charAt(byte.charCodeAt(0) - 0x80));
    return { raw, encoding: 'windows-1252' };
  }
}

function guessUnicodeEncoding([first, second, third, fourth]: Uint8Array): Encoding {
  if (first === 0xff && second === 0xfe) return 'utf-16le';
  if (first === 0xfe && second === 0xff) return 'utf-16be';
  // With no mark, UTF-16 shows itself by the empty half of its first two ASCII characters.
  if (first && third && second === 0 && fourth === 0) return 'utf-16le';
  if (second && fourth && first === 0 && third === 0) return 'utf-16be';
  return 'utf-8';
}
