import { describe, expect, test } from 'vitest';
import { decodeText, encodeLike } from '../../src/kernel/decode.ts';

const TEXT = 'name: café\nprice: “5 €”\n';
const utf16 = (text: string) => Buffer.from(text, 'utf16le');
const singleBytes = (text: string) => Buffer.from(text, 'latin1');
const WINDOWS_1252 = singleBytes('name: caf\xe9\nprice: \x935 \x80\x94\n');

describe.each([
  ['UTF-8', Buffer.from(TEXT), 'utf-8'],
  ['UTF-8 with a byte-order mark', Buffer.from(`\ufeff${TEXT}`), 'utf-8'],
  ['UTF-8 with CRLF', Buffer.from(TEXT.replaceAll('\n', '\r\n')), 'utf-8'],
  ['UTF-16', utf16(`\ufeff${TEXT}`), 'utf-16le'],
  ['UTF-16 with no mark', utf16(TEXT), 'utf-16le'],
  ['big-endian UTF-16', utf16(`\ufeff${TEXT}`).swap16(), 'utf-16be'],
  ['big-endian UTF-16 with no mark', utf16(TEXT).swap16(), 'utf-16be'],
  ['Windows-1252', WINDOWS_1252, 'windows-1252'],
])('a file in %s', (_name, bytes, encoding) => {
  test('gives the same text', () => {
    expect(decodeText(bytes, 'file')).toMatchObject({ text: TEXT, encoding });
  });

  test('is written back byte for byte', () => {
    expect(encodeLike(decodeText(bytes, 'file'), TEXT)).toEqual(bytes);
  });
});

test.each(['', 'é', 'BM is how a bitmap starts\n', '# coding: latin-1\né\n', '\x1b[31mred\x07\n'])(
  'valid UTF-8 is never taken for anything else: %j',
  (text) => {
    expect(decodeText(Buffer.from(text), 'file')).toMatchObject({ text, encoding: 'utf-8' });
  },
);

test('every kind of line end becomes a line feed', () => {
  expect(decodeText(Buffer.from('a\rb\r\nc\n'), 'file').text).toBe('a\nb\nc\n');
});

test('a file that mixes encodings is read as Windows-1252, and loses no byte when it is written', () => {
  const bytes = Buffer.concat([Buffer.from('あ”\n'), WINDOWS_1252]);
  const decoded = decodeText(bytes, 'file');
  expect(decoded).toMatchObject({ encoding: 'windows-1252', text: expect.stringContaining(TEXT) });
  expect(encodeLike(decoded, decoded.text)).toEqual(bytes);
});

test('a byte-order mark before text in Windows-1252 is no part of it', () => {
  const bytes = Buffer.concat([Buffer.from('\ufeff'), WINDOWS_1252]);
  expect(decodeText(bytes, 'file').text).toBe(TEXT);
});

test('text that Windows-1252 cannot hold moves the file to UTF-8', () => {
  expect(encodeLike(decodeText(WINDOWS_1252, 'file'), 'é 日本語')).toEqual(Buffer.from('é 日本語'));
});

test.each([
  ['an image', singleBytes('\x89PNG\r\n\x1a\n\0\0\0\rIHDR'), 'is a binary file'],
  ['a workbook', singleBytes('PK\x03\x04\0\0'), 'Save the sheet as CSV'],
  ['UTF-16 that was cut short', utf16(`\ufeff${TEXT}`).subarray(0, -1), 'cut short'],
])('%s is refused with its cause', (_name, bytes, cause) => {
  expect(() => decodeText(bytes, 'file')).toThrow(cause);
});
