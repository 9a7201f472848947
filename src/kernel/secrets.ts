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

/** Only unmistakable shapes count here, as a match keeps a whole file out of saved work. */
export function containsSecret(text: string): boolean {
  return text.search(TOKENS) !== -1;
}

/** Everything that Baton writes to git passes through this. */
export function maskSecrets(text: string): string {
  return LABELLED_VALUES.reduce(
    (masked, pattern) => masked.replace(pattern, `$1${MASK}`),
    text.replace(TOKENS, MASK),
  );
}
