import { execFileSync, spawnSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { existsSync, lstatSync, readdirSync, readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { seededRandom } from '../faults/random.ts';
import { BRANCH, scriptedRun } from '../runner/scripted-run.ts';
import { scratchFolder } from '../support/repository.ts';

// Agents do random things to their files and to git, and the runner is killed at random moments.
// BATON_TEST_SEEDS=7,8,9 runs other seeds.
const SEEDS = (process.env.BATON_TEST_SEEDS ?? '1,2,3,4').split(',');
const TASKS = ['a', 'b', 'c'];
const KILLS = 3;

/** `write FILE` gives a file a text that exists nowhere else, and then notes that it must survive. */
const TOOLS = `
t=$BATON_TASK_ID
fresh() { mktemp -u "$t-XXXXXXXX"; }
write() {
  text="written-$(fresh)"
  mkdir -p "$(dirname "$1")" && echo "$text" >> "$1" && echo "$text" >> "$NOTES/written"
}
commit() { git add -A; git commit -qm Work; }
`;

/** None of these destroys anything that `write` wrote. */
const ACTIONS = {
  add: 'write "$t/new dir/$(fresh) é.txt"',
  edit: 'write $t/edited.txt',
  delete: 'rm -f $t/spare.txt',
  rename: 'f=$(fresh); write $t/$f; mv $t/$f $t/$f.renamed',
  renameCase: 'write $t/case.txt; git add $t/case.txt; git mv $t/case.txt $t/CASE-$(fresh).txt',
  mode: 'write $t/run.sh; chmod +x $t/run.sh',
  folderToFile: '[ -d $t/folder ] && rm -r $t/folder; write $t/folder',
  untrack: 'git rm -q --cached $t/build.log; echo build.log > $t/.gitignore',
  link: 'ln -s edited.txt $t/$(fresh)',
  linkOut: 'ln -sfn "$NOTES" $t/outside',
  nest: 'd=$t/$(fresh); write $d/app.txt; git -C $d init -q; echo $d/app.txt > $d.needs',
  nestAndCommit: 'd=$t/$(fresh); write $d/app.txt; (cd $d; git init -q; commit); commit',
  needIgnored: 'touch $t/local.tmp; echo $t/local.tmp > $t/local.needs',
  unformatted: 'echo "UNFORMATTED" > $t/$(fresh).txt',
  commit: 'write $t/$(fresh); commit',
  stash: 'write $t/$(fresh); git stash -qu',
  branch: 'git switch -qc $(fresh); write $t/$(fresh)',
  detour: 'commit; git switch -qc $(fresh) && write $t/$(fresh) && commit && git switch -q -',
  detach: 'commit; git switch -q --detach main; write $t/$(fresh)',
  conflict: `commit; side=$(fresh); git switch -qc $side; write $t/$side; commit; git switch -q -
    write $t/$side; commit; git merge $side`,
  leak: `write $t/leak.txt; echo ghp_$(echo ${'a1B2'.repeat(9)}) >> $t/leak.txt; commit`,
  loseGit: 'write $t/$(fresh); rm -f .git; exit',
  newGit: 'write $t/$(fresh); rm -f .git; git init -q; commit; exit',
  crash: 'write $t/$(fresh); exit 1',
};

/** What a willing agent does about refusals. */
const MEND = `
find . -mindepth 2 -name .git -prune -print | while read -r found; do
  rm -rf "$found"; git rm -qf --cached --ignore-unmatch "\${found%/.git}"
done
git ls-files -s | sed -n 's/^160000[^\t]*\t//p' | xargs -r git rm -qf --cached
if grep -q 'git stash pop' "$BATON_BRIEF_FILE"; then
  git stash show -pu | grep -o 'written-.*' > $t/$(fresh)
  git stash pop -q || git stash drop -q
fi
rm -f ./*/outside
grep -rlE '^(<{7}|>{7}|ghp_)' . --exclude=.git | xargs -r sed -i -E '/^(<{7}|={7}|>{7}|ghp_)/d'
for list in */*.needs; do [ -e "$(cat $list)" ] || rm -f $list; done
write $t/$(fresh)
`;

const CHECKS = {
  format: 'grep -rl UNFORMATTED --include=*.txt . | xargs -r sed -i s/UNFORMATTED/formatted/',
  test: `touch by-product-$$.out; ! grep -r UNFORMATTED --include=*.txt . &&
    for list in */*.needs; do [ ! -e "$list" ] || test -e "$(cat "$list")" || exit 1; done`,
};

/** The first two launches are unruly, and every later one mends. */
function scriptFor(random) {
  const some = () =>
    Array.from({ length: 2 + random.below(4) }, () => random.pick(Object.keys(ACTIONS)));
  const launches = [some(), random.chance(0.5) ? some() : []];
  const cases = launches.map((names, index) =>
    names.length === 0 ? '' : `${index + 1}) ${names.map((name) => ACTIONS[name]).join('\n')} ;;`,
  );
  const script = `${TOOLS}
    case $(grep -c "^$t " "$NOTES/launches") in ${cases.join('\n')}
    *) ${MEND} ;; esac; exit 0`;
  return { script, launches };
}

/** Every file with its mode, and what git knows of the checkout. */
function fingerprintOf(project) {
  const paths = readdirSync(project.root, { recursive: true, encoding: 'utf8' })
    .filter((path) => !/^(\.git|trees)(\/|$)/.test(path))
    .concat('.git/index', '.git/HEAD', '.git/config');
  const files = paths.sort().map((path) => {
    const stats = lstatSync(project.path(path));
    const bytes = stats.isFile() ? readFileSync(project.path(path)) : '';
    return `${path} ${stats.mode} ${createHash('sha256').update(bytes).digest('hex')}`;
  });
  return [...files, project.git('rev-parse', 'HEAD')];
}

const WRITTEN = 'written-[A-Za-z0-9-]*';

function textsIn(cwd: string, command: string[]): string[] {
  return spawnSync(command[0], command.slice(1), { cwd, encoding: 'utf8' }).stdout.split('\n');
}

/** What can be recovered from the refs and folders that the tasks and the runs' output name. */
function textsInNamedPlaces(project, claims, output: string): string[] {
  const saved = claims.flatMap(({ saved_work }) => saved_work ?? []);
  const refs = saved.flatMap(({ ref, set_aside }) => [ref ?? [], set_aside].flat(2));
  // A stash keeps untracked files in its third parent.
  const trees = refs.flatMap((ref) => (ref.startsWith('stash') ? [ref, `${ref}^3`] : ref));
  const said = [...output.matchAll(/(?:kept in|moved to) (\/\S+?)[.:]?(?=\s)/g)].map(
    ([, path]) => path,
  );
  const folders = [...claims.map(({ worktree }) => worktree), ...said].filter(existsSync);
  return [
    ...trees.flatMap((tree) => textsIn(project.root, ['git', 'grep', '-ho', WRITTEN, tree])),
    ...folders.flatMap((folder) => textsIn(folder, ['grep', '-rhoI', WRITTEN, '.'])),
  ];
}

test.each(SEEDS)(
  'what lands passes, and nothing is lost (seed %s)',
  { timeout: 600_000 },
  async (seed) => {
    const random = seededRandom(seed);
    const agents = Object.fromEntries(TASKS.map((id) => [id, scriptFor(random)]));
    const names = ['edited.txt', 'spare.txt', 'build.log', 'folder/inside.txt'];
    const project = await scriptedRun({
      files: {
        '.gitignore': '*.tmp\n',
        ...Object.fromEntries(
          TASKS.flatMap((id) => names.map((name) => [`${id}/${name}`, 'start\n'])),
        ),
      },
      // From a worktree inside the project, a git that looks upward finds the user's checkout.
      settings: { checks: CHECKS, runner: random.chance(0.5) ? { folder: 'trees' } : {} },
      tasks: Object.fromEntries(TASKS.map((id) => [id, agents[id].script])),
      other: `${TOOLS}${MEND}`,
    });
    project.write({
      'a/edited.txt': "the user's edit\n",
      'staged.txt': 'staged\n',
      'diary.txt': 'mine\n',
    });
    project.git('add', 'staged.txt');
    const checkoutBefore = fingerprintOf(project);

    let output = `${JSON.stringify(TASKS.map((id) => agents[id].launches))}\n`;
    for (let round = 0; round <= KILLS; round += 1) {
      const run = project.start('--no-preflight');
      if (round < KILLS) {
        // Counted from the run's first line, so that a slow start does not use up the kills.
        await expect.poll(() => run.output.stdout + run.output.stderr).not.toBe('');
        await Promise.race([sleep(random.below(2500)), run.finished]);
        run.child.kill('SIGKILL');
      }
      const { stdout, stderr } = await run.finished;
      output += `${stdout}${stderr}--- end of round ${round}\n`;
    }
    await project.call('clean_worktrees', {});

    expect(fingerprintOf(project), output).toEqual(checkoutBefore);

    const clone = scratchFolder();
    project.git('clone', '--quiet', '--branch', BRANCH, '.', clone);
    expect(spawnSync('sh', ['-c', CHECKS.test], { cwd: clone }).status, output).toBe(0);
    const landedEntries = project.git('ls-tree', '-r', BRANCH);
    expect(landedEntries, output).not.toMatch(/^160000|\/outside$/m);
    const history = execFileSync('git', ['log', '-p', BRANCH, '--', ':!.agents'], {
      cwd: project.root,
    });
    expect(String(history), output).not.toContain('ghp_');
    expect(landedEntries, output).not.toContain('by-product');
    expect(
      textsIn(clone, ['git', 'grep', '-lE', '^(<{7}|>{7}) ', '--', ':!.agents']),
      output,
    ).toEqual(['']);

    const landed = textsIn(clone, ['git', 'grep', '-ho', WRITTEN, '--', ':!.agents']);
    for (const id of TASKS) {
      const { claims, landed_commit, status } = await project.task(id);
      const written = project
        .note('written')
        .split('\n')
        .filter((text) => text.startsWith(`written-${id}-`));
      const isWhole =
        landed_commit && claims.every(({ saved_work }) => !saved_work?.set_aside.length);
      const found = new Set(
        isWhole ? landed : [...landed, ...textsInNamedPlaces(project, claims, output)],
      );
      expect(
        written.filter((text) => !found.has(text)),
        output,
      ).toEqual([]);
      // The agents mend whatever they are told of, so no task may be left stuck.
      expect({ id, status, hasLanded: landed_commit !== null }, output).toEqual({
        id,
        status: 'complete',
        hasLanded: true,
      });
    }
  },
);
