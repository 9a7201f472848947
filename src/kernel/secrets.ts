const SECRET_FILE_NAMES = [
  /^\.env(\.(?!example$|sample$|template$|dist$|defaults$).+)?$/i,
  /^id_(rsa|dsa|ecdsa|ed25519)$/,
  /\.(pem|key|p12|pfx|jks|keystore|tfstate)$/i,
  /^\.(netrc|pgpass|pypirc|git-credentials|htpasswd|envrc)$/,
  /^(credentials|secrets?)(\.(json|ya?ml|toml|ini|txt|env))?$/i,
  /^service[-_]?account.*\.json$/i,
];

/** Shapes that are credentials wherever they stand. */
const TOKENS = new RegExp(
  [
    '-----BEGIN [A-Z ]*PRIVATE KEY-----[\\s\\S]*?(?:-----END [A-Z ]*PRIVATE KEY-----|$)',
    '\\b(?:AKIA|ASIA)[0-9A-Z]{16}\\b',
    '\\bgh[pousr]_[A-Za-z0-9]{30,}',
    '\\bgithub_pat_\\w{30,}',
    '\\bglpat-[\\w-]{20,}',
    '\\bnpm_[A-Za-z0-9]{30,}',
    '\\bsk-[\\w-]{20,}',
    '\\b[sr]k_live_[A-Za-z0-9]{16,}',
    '\\bxox[abprs]-[\\w-]{10,}',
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
  /(\b(?:Bearer|Authorization: Basic)\s+)[\w.~+/=-]{16,}/g,
  /((?:password|passwd|secret|token|api[_-]?key|access[_-]?key)["']?\s*=\s*["']?)[^\s"',;&]{6,}/gi,
  /((?:password|passwd|secret|token|api[_-]?key)["']?:\s*["']?)(?=[^\s"']*\d)[^\s"',;]{6,}/gi,
  /()\beyJ[\w-]{10,}\.eyJ[\w-]{10,}\.[\w-]{10,}/g,
];

const MASK = '[masked]';

export function isSecretFileName(path: string): boolean {
  const name = path.slice(path.lastIndexOf('/') + 1);
  return SECRET_FILE_NAMES.some((pattern) => pattern.test(name));
}

/** How the common secret scanners are told that a line is harmless. */
const ALLOWED = /gitleaks:allow|pragma: allowlist secret/;
const KEY_HEADER = /-----BEGIN [A-Z ]*PRIVATE KEY-----/;
const KEY_BODY = /[A-Za-z0-9+/]{40,}/;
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
  return LABELLED_VALUES.reduce(
    (masked, pattern) => masked.replace(pattern, `$1${MASK}`),
    text.replace(TOKENS, MASK),
  );
}
