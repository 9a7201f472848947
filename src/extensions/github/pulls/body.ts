import { decodeText } from '../../../kernel/decode.ts';
import { git, runGit, splitEntries } from '../../../repo/git.ts';

/** GitHub refuses a longer description. */
export const LONGEST_BODY = 65_536;

const START = '<!-- baton:start. Baton rewrites this part. Write above or below it. -->';
const END = '<!-- baton:end -->';
/** A start whose end a person has deleted must not pair with a later end, across their own words. */
const OWN_PART = /<!-- baton:start\b(?:(?!<!-- baton:start\b)[\s\S])*?<!-- baton:end -->/;

/** In the order in which GitHub looks. */
const TEMPLATE_FOLDERS = ['.github/', '', 'docs/'];

/** Puts Baton's part into a description, and leaves every other character as it is. */
export function withOwnPart(body: string, write: (room: number) => string): string {
  const match = OWN_PART.exec(body);
  const before = match ? body.slice(0, match.index) : body && `${body}\n\n`;
  const after = match ? body.slice(match.index + match[0].length) : '';
  const frame = (text: string) => `${before}${START}\n\n${text}\n\n${END}${after}`;
  const whole = frame(write(LONGEST_BODY - frame('').length));
  return whole.length <= LONGEST_BODY ? whole : body;
}

/** What a new description starts from: Baton's part, and then the project's template. */
export async function blankBody(root: string, base: string): Promise<string> {
  const listing = [
    'ls-tree',
    '-z',
    '--full-tree',
    '--name-only',
    base,
    '--',
    '.',
    '.github/',
    'docs/',
  ];
  const paths = splitEntries(await git(root, listing));
  const [path] = TEMPLATE_FOLDERS.flatMap((folder) =>
    paths.filter(
      (one) => one.toLowerCase().replace(/\.(md|txt)$/, '') === `${folder}pull_request_template`,
    ),
  );
  if (path === undefined) return '';
  const { stdout } = await runGit(root, ['cat-file', 'blob', `${base}:${path}`]);
  return `${START}${END}\n\n${decodeText(stdout, path).text}`;
}
