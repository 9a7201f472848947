import { LIMITS } from '../../../kernel/limits.ts';
import { git, tryGit } from '../../../repo/git.ts';
import { folderOf } from '../branches/folder.ts';
import { progressOf } from '../branches/progress.ts';
import { tipsOf } from '../default-branch.ts';
import { contentOf, fieldsIn, linesOf, outlineOf } from '../outline.ts';

/** Each costs a few git processes, so only the most recently changed are looked at. */
const MOST_EXAMINED = 20;

export interface OpenBranch {
  name: string;
  date: string;
  /** The next step by its latest handoff, else the subject of its latest commit. */
  news: string;
  /** Its latest handoff says that the work cannot go on. */
  stoppage: string | undefined;
}

/** Work in progress as git alone shows it, which is all that a fresh clone has. */
export async function openBranches(root: string, defaultBranch: string): Promise<OpenBranch[]> {
  const mainline = (await tipsOf(root, defaultBranch)).at(-1);
  if (mainline === undefined) return [];
  const listing = await git(root, [
    'for-each-ref',
    `--no-merged=${mainline}`,
    '--sort=-committerdate',
    '--format=%(refname)%00%(committerdate:short)%00%(subject)',
    'refs/heads',
    'refs/remotes',
  ]);
  const seen = new Set([defaultBranch, 'HEAD', '']);
  const branches: OpenBranch[] = [];
  let examined = 0;
  for (const line of listing.split('\n')) {
    const [tip = '', date = '', subject = ''] = line.split('\0');
    const name = tip.replace(/^refs\/(heads|remotes\/[^/]+)\//, '');
    if (seen.has(name)) continue;
    seen.add(name);
    examined += 1;
    if (examined > MOST_EXAMINED) break;
    const { state, unmerged } = await progressOf(root, tip, mainline);
    if (state !== 'open') continue;
    const latest = unmerged.findLast((path) => path.startsWith(folderOf(name)));
    const text = latest && (await tryGit(root, ['cat-file', 'blob', `${tip}:${latest}`]));
    const { next, stoppage } = readHandoff(text ?? '');
    branches.push({ name, date, news: next ?? subject, stoppage });
  }
  return branches;
}

function readHandoff(text: string) {
  const document = outlineOf(text.slice(0, LIMITS.recordCharacters));
  const nodes = contentOf(document);
  const fields = fieldsIn(nodes);
  const status = /\((blocked|failed)\)$/.exec(document.sections[0]?.title ?? '')?.[1];
  const next =
    fields.get('next') ?? nodes.filter(({ type }) => type !== 'heading').flatMap(linesOf)[0];
  return { next, stoppage: status && `${status}: ${fields.get('blocker') ?? next}` };
}
