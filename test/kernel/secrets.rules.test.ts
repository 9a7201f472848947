import { expect, test } from 'vitest';
import { maskSecrets } from '../../src/kernel/secrets.ts';

const JWT = ['eyJhbGci-OiJIUzI1NiJ9', 'eyJzdWIiOiIxMjM0In0', 'c2lnbmF0dXJl_x'].join('.');
const BEGIN = '-----BEGIN RSA PRIVATE KEY-----';
const END = '-----END RSA PRIVATE KEY-----';
const BODY = `${'MIIE'.repeat(16)}\n`.repeat(3);

test.each([
  [`got ${JWT} back`, 'got [masked] back'],
  [`session-${JWT}`, 'session-[masked]'],
  ['token: abcdef12, next', 'token: [masked], next'],
  ['token: expired', 'token: expired'],
  [`sk-${'a'.repeat(19)} sk-${'a'.repeat(25)}`, `sk-${'a'.repeat(19)} [masked]`],
  [`${BEGIN}\n${BODY}AB==\n${END}\nafter`, '[masked]\nafter'],
])('masks %j', (text, masked) => {
  expect(maskSecrets(text)).toBe(masked);
});

test('a key with no end is masked, and the output after it is kept', () => {
  const after = '\nnot ok 2 - signs\n# fail 1';
  const encrypted = 'Proc-Type: 4,ENCRYPTED\nDEK-Info: AES-128-CBC,00\n\n';
  expect(maskSecrets(`${BEGIN}\n${encrypted}${BODY.trim()}${after}`)).toBe(`[masked]${after}`);
  expect(maskSecrets(`ok 1 - reads ${BEGIN}${after}\n${BEGIN}\n${BODY}${END}`)).toBe(
    `ok 1 - reads [masked]${after}\n[masked]`,
  );
});

// A pattern that scanned the rest again from each start would take many minutes over these.
test.each(['eyJ-', 'token:', `${BEGIN}\n`, 'token ', 'ab://c:'])(
  'gets through 2 MB of %j',
  (part) => {
    const text = `${part.repeat(2_000_000 / part.length)}\n-\n${JWT} end`;
    expect(maskSecrets(text).slice(-12)).toBe('[masked] end');
  },
);

test.each(['sk-', 'ghp_', 'Bearer ', 'password=', 'token:1', JWT, `${BEGIN}\n`])(
  'masks a word of 8 MB after %j',
  (start) => {
    expect(maskSecrets(start + 'a'.repeat(8_000_000)).length).toBeLessThan(30);
  },
);
