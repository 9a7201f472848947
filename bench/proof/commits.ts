import { git } from '../scratch.ts';

// These rules share nothing with proof's own, so that proof does not mark its own work.
const SOURCE = /\.([cm]?[jt]sx?|py|go|rs|java|rb)$/;
const PROSE = /(^|\/)(docs?|examples?)\//;
const TEST =
  /(^|\/)(tests?|specs?|__tests__|__snapshots__|testdata)\/|(^|\/)test_|[._](test|spec)\./;
const COMMENT = /^\s*(\/\/|\/?\*|#)/;
const IMPORT = /^\s*(import\b|from \S+ import\b|use\b|.*\brequire\()/;
const TITLE = /^\s*((test|it|describe)\(|(def test|class Test|func Test))/;

/** The commits, merges apart, that change a source file outside docs and examples. The latest first. */
export function codeCommits(repository: string, count: number): string[] {
  const commits: string[] = [];
  const history = git(repository, 'rev-list', '--min-parents=1', '--max-parents=1', 'HEAD');
  for (const commit of history.split('\n').filter(Boolean)) {
    if (commits.length === count) break;
    const isCode = (path: string) => SOURCE.test(path) && !PROSE.test(path);
    if (changedPaths(repository, commit).some(isCode)) commits.push(commit);
  }
  return commits;
}

function changedPaths(repository: string, commit: string): string[] {
  return git(repository, 'diff', '--name-only', '--no-renames', '-z', `${commit}^`, commit).split(
    '\0',
  );
}

/**
 * The first line of an old test that the commit removed or rewrote, if there is one. A line that
 * was only moved or laid out anew does not count, nor does a comment, an import or a test's title.
 */
export function changedExpectation(repository: string, commit: string): string | undefined {
  const paths = changedPaths(repository, commit).filter((path) => TEST.test(path));
  const textAt = (revision: string, path: string) =>
    git(repository, 'ls-tree', revision, '--', path).includes(' blob ')
      ? git(repository, 'show', `${revision}:${path}`)
      : '';
  const withoutLayout = (text: string) => text.replace(/[\s'"`,;()]/g, '');
  // A test that has been commented out is gone.
  const kept = paths
    .flatMap((path) => textAt(commit, path).split('\n'))
    .filter((line) => !COMMENT.test(line));
  const after = withoutLayout(kept.join(''));
  for (const path of paths) {
    const lost = textAt(`${commit}^`, path)
      .split('\n')
      .filter((line) => ![COMMENT, IMPORT, TITLE].some((kind) => kind.test(line)))
      .find((line) => !after.includes(withoutLayout(line)));
    if (lost !== undefined) return `${path}: ${lost.trim()}`;
  }
  return undefined;
}
