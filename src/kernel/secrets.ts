import { isRecord } from './collections.ts';

const SECRET_FILE_NAMES = [
  /^\.env(\.(?!example$|sample$|template$|dist$|defaults$).+)?$/i,
  /^id_(rsa|dsa|ecdsa|ed25519)$/,
  /\.(pem|key|p12|pfx|jks|keystore|tfstate)$/i,
  /^\.(netrc|pgpass|pypirc|git-credentials|htpasswd|envrc)$/,
  /^(credentials|secrets?)(\.(json|ya?ml|toml|ini|txt|env))?$/i,
  /^service[-_]?account.*\.json$/i,
];

// These patterns see megabytes of a check's output. None may scan the same text again from each of
// many starts, and `x{20}x*` stands for `x{20,}`, on which V8 runs out of stack in a long word.

const KEY_HEADER = /-----BEGIN [A-Z ]*PRIVATE KEY-----/;
const REST_OF_KEY = /(?:(?!-----BEGIN )[\s\S]){0,20000}?-----END [A-Z ]*PRIVATE KEY-----/;
const LINE_OF_KEY = /[A-Za-z0-9+/]{20}|Proc-Type:|DEK-Info:/;
const REST_OF_CUT_KEY = new RegExp(`.*(?:[\\r\\n]+.*(?:${LINE_OF_KEY.source}).*){0,500}`);

/** Shapes that are credentials wherever they stand. */
const TOKENS = new RegExp(
  [
    `${KEY_HEADER.source}(?:${REST_OF_KEY.source}|${REST_OF_CUT_KEY.source})`,
    '\\b(?:AKIA|ASIA)[0-9A-Z]{16}\\b',
    '\\bgh[pousr]_[A-Za-z0-9]{30}[A-Za-z0-9]*',
    '\\bgithub_pat_\\w{30}\\w*',
    '\\bglpat-[\\w-]{20}[\\w-]*',
    '\\bnpm_[A-Za-z0-9]{30}[A-Za-z0-9]*',
    '\\bsk-[\\w-]{20}[\\w-]*',
    '\\b[sr]k_live_[A-Za-z0-9]{16}[A-Za-z0-9]*',
    '\\bxox[abprs]-[\\w-]{10}[\\w-]*',
    '\\bbaton_[0-9a-f]{48}',
    '\\bAIza[\\w-]{35}',
  ].join('|'),
  'g',
);

/**
 * Values that are credentials because of the label before them. Each pattern's first group is the
 * label, which is not masked.
 */
const LABELLED_VALUES = [
  /(\b[a-z][a-z0-9+.-]{1,20}:\/\/[^\s:/@]*:)[^\s@/]+(?=@)/gi,
  /(\b(?:Bearer|Authorization: Basic)\s+)[\w.~+/=-]{16}[\w.~+/=-]*/g,
  /((?:password|passwd|secret|token|api[_-]?key|access[_-]?key)["']?\s*=\s*["']?)[^\s"',;&]{6}[^\s"',;&]*/gi,
  /((?:password|passwd|secret|token|api[_-]?key)["']?:\s*["']?)(?=[^\s"']{0,100}\d)[^\s"',;]{6}[^\s"',;]*/gi,
  /()\beyJ(?<!\beyJ[\w-]*?-eyJ)[\w-]{10}[\w-]*\.eyJ[\w-]{10}[\w-]*\.[\w-]{10}[\w-]*/g,
];

/**
 * Credentials whose end was lost when their text was shortened, so that the patterns above miss them.
 * A number after a host is its port.
 */
const CUT_VALUES = [
  /(\b[a-z][a-z0-9+.-]{1,20}:\/\/[^\s:/@]*:)(?!\d*\n?…)[^\s@/…]+(?=\n?…)/gi,
  /(\b(?:Bearer|Authorization: Basic) )[\w.~+/=-]{8,15}(?=\n?…)/g,
  /()\b(?:AKIA|ASIA|AIza|gh[pousr]_|github_pat_|glpat-|sk-|[sr]k_live_|xox[abprs]-)[\w-]{8,35}(?=\n?…)/g,
  /()\b(?:npm_[A-Za-z0-9]{8,29}|baton_[0-9a-f]{8,47})(?=\n?…)/g,
];

const SECRET_KEY = /(?:password|passwd|secret|token|api[_-]?key|access[_-]?key)$/i;

const MASK = '[masked]';

export function isSecretFileName(path: string): boolean {
  const name = path.slice(path.lastIndexOf('/') + 1);
  return SECRET_FILE_NAMES.some((pattern) => pattern.test(name));
}

/** How the common secret scanners are told that a line is harmless. */
const ALLOWED = /gitleaks:allow|pragma: allowlist secret/;
const KEY_BODY = /[A-Za-z0-9+/]{40}[A-Za-z0-9+/]*/;
/** These prefixes also start ordinary names, such as the CSS class `sk-toggleable__label-arrow`. */
const ORDINARY_PREFIX = /^(sk|glpat|xox.)-/;

/**
 * The unmistakable credentials in a line. A match refuses an agent's work, so this is stricter than
 * masking, which errs the other way. A private key shows in the line after its header.
 */
export function credentialsIn(line: string, previous = ''): string[] {
  const tokens = line.match(TOKENS) ?? [];
  const keyText = KEY_HEADER.test(previous) ? line : tokens.find((token) => KEY_HEADER.test(token));
  const found = tokens.filter((token) => !KEY_HEADER.test(token) && looksRandom(token));
  const body = keyText?.match(KEY_BODY)?.[0];
  if (body && !ALLOWED.test(previous)) found.push(body);
  return found.length > 0 && ALLOWED.test(line) ? [] : found;
}

function looksRandom(token: string): boolean {
  if (/x{12}/i.test(token)) return false;
  if (!ORDINARY_PREFIX.test(token)) return true;
  return token.split(/[-_]/).some((run) => run.length >= (/\d/.test(run) ? 10 : 32));
}

export function containsSecret(text: string): boolean {
  return text
    .split('\n')
    .some((line, index, lines) => credentialsIn(line, lines[index - 1]).length > 0);
}

/** Everything that Baton writes to git passes through this. */
export function maskSecrets(text: string): string {
  const patterns = text.includes('…') ? [...LABELLED_VALUES, ...CUT_VALUES] : LABELLED_VALUES;
  return patterns.reduce(
    (masked, pattern) => masked.replace(pattern, `$1${MASK}`),
    text.replace(TOKENS, MASK),
  );
}

/** Masks every text in JSON data. A key such as `password` labels its value as a credential. */
export function maskData<Data>(data: Data): Data {
  const mask = (value: unknown, key = ''): unknown => {
    if (typeof value === 'string') return SECRET_KEY.test(key) ? MASK : maskSecrets(value);
    if (Array.isArray(value)) return value.map((item) => mask(item));
    if (!isRecord(value)) return value;
    return Object.fromEntries(
      Object.entries(value).map(([name, item]) => [name, mask(item, name)]),
    );
  };
  return mask(data) as Data;
}

/** Masks a text that comes a few whole lines at a time, where a private key may span several parts. */
export class SecretMasker {
  #isInKey = false;

  mask(lines: string): string {
    const opening = this.#isInKey ? '-----BEGIN PRIVATE KEY-----\n' : '';
    const text = opening + lines;
    const rest = text.slice(Math.max(0, text.lastIndexOf('-----BEGIN '))).trimEnd();
    const lastLine = rest.slice(rest.lastIndexOf('\n') + 1);
    const isOpen = KEY_HEADER.test(rest) && !rest.includes('-----END ');
    this.#isInKey = isOpen && (lastLine === rest || LINE_OF_KEY.test(lastLine));
    return maskSecrets(text);
  }
}
