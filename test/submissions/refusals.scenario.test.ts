import { expect, test } from 'vitest';
import { credentialsIn } from '../../src/kernel/secrets.ts';
import { newProject, refusal } from '../support/project.ts';
import { queueOf } from '../support/queue.ts';
import { newRepository } from '../support/repository.ts';
import { claimedTask, TOKEN } from './claimed.ts';

const SCAFFOLD = 'mkdir web; cd web; git init -q; echo precious > app.js';
const COMMIT = 'git add -A; git commit -qm Work';
const CONFLICT = `git switch -qc side; echo x > README.md; ${COMMIT}; git switch -q -
  echo y > README.md; ${COMMIT}`;

/** A row with no remedy of its own is mended by running the commands that the refusal gives. */
test.each([
  ['a nested repository', SCAFFOLD, 'web'],
  ['a committed pointer to one', `${SCAFFOLD}; ${COMMIT}; cd ..; ${COMMIT}`, 'web'],
  ['an absolute link', 'ln -s /opt/node_modules node_modules', 'node_modules'],
  ['a relative link that leads out', 'mkdir a; ln -s ../../up "a/my link"', 'a/my link'],
  ['a huge file', 'truncate -s 101M core.dump', 'core.dump', 'echo "*.dump" > .gitignore'],
  ['a key in a tracked file', `echo ${TOKEN} >> README.md`, 'README.md', 'git checkout README.md'],
  ['a key in a file with an odd name', `echo ${TOKEN} > 'é "q".js'`, 'é "q".js', 'rm *.js'],
  [
    'a key that only the history has',
    `echo ${TOKEN} > k.js; ${COMMIT}; rm k.js; ${COMMIT}`,
    'k.js',
  ],
  ['a committed credentials file', `echo A=1 > .env; ${COMMIT}`, '.env'],
  ['conflict markers', `${CONFLICT}; git merge side || true`, 'README.md', 'echo xy > README.md'],
  [
    'half a rebase',
    `${CONFLICT}; git rebase side || echo z > README.md`,
    'rebase',
    'git rebase --abort',
  ],
])(
  '%s refuses the submission at no cost, until it is mended',
  async (_what, script, part, remedy?) => {
    const { queue, sh } = await claimedTask();
    sh(script);
    sh('echo work > work.txt');
    const before = sh('git status --porcelain; git rev-parse HEAD');

    const { message, details } = await refusal(queue.finish('A'));

    expect(details.files).toEqual([part]);
    expect(message).toContain(part);
    expect(message).not.toContain(TOKEN);
    expect(sh('git status --porcelain; git rev-parse HEAD')).toBe(before);
    expect(await queue.get('A')).toMatchObject({ status: 'in_progress', attempts: 0 });

    const advised = [...message.matchAll(/`((?:rm|git) [^`]+)`/g)].map(([, command]) => command);
    sh(remedy ?? advised.join('\n'));
    const { commit } = await queue.finish('A');
    expect(sh(`git show ${commit}:work.txt`)).toBe('work');
    if (part === 'web') expect(sh(`git show ${commit}:web/app.js`)).toBe('precious');
    expect(sh(`git log -p ${commit}`)).not.toMatch(/ghp_|A=1/);
  },
);

test('a tracked file that has grown huge is refused before git stores it', async () => {
  const { queue, sh } = await claimedTask();
  sh('truncate -s 101M README.md');

  const { details } = await refusal(queue.finish('A'));

  expect(details.files).toEqual(['README.md']);
  const sizes = sh('git cat-file --batch-all-objects --batch-check="%(objectsize)"');
  expect(sizes.split('\n').map(Number)).not.toContain(101 * 2 ** 20);
});

// The file systems of macOS refuse such a name.
test.skipIf(process.platform === 'darwin')(
  'a file whose name is not UTF-8 refuses it until the worker has committed that',
  async () => {
    const { queue, sh } = await claimedTask();
    sh(`echo work > "$(printf 'caf\\351')"`);

    const { message } = await refusal(queue.finish('A'));

    expect(message).toContain('caf\uFFFD: a name that is not UTF-8');
    sh(COMMIT);
    const { commit } = await queue.finish('A');
    expect(sh(`git show "${commit}:$(printf 'caf\\351')"`)).toBe('work');
  },
);

test('changes inside a submodule refuse it until they are pushed, checked out or not', async () => {
  const library = newRepository();
  const git = 'git -c protocol.file.allow=always';
  const { queue, sh } = await claimedTask({
    before: `${git} submodule -q add ${library.root} lib; ${COMMIT}`,
  });
  const refused = async () => (await refusal(queue.finish('A'))).message;

  sh('echo x > lib/new.txt');
  expect(await refused()).toContain('lib: a submodule');
  sh(`rm lib/new.txt; ${git} submodule -q update --init; echo x > lib/new.txt`);
  expect(await refused()).toContain('lib: a submodule');
  sh(`cd lib; ${COMMIT}`);
  expect(await refused()).toContain('lib: a submodule');
  sh('cd lib; git push -q origin HEAD:refs/heads/work');

  const { commit } = await queue.finish('A');
  expect(sh(`git rev-parse ${commit}:lib`)).toBe(sh('git -C lib rev-parse HEAD'));
});

test('a worktree that has lost its .git is refused until it is repaired', async () => {
  const { project, queue, sh, diff } = await claimedTask();
  sh('echo work > work.txt; rm .git');

  expect((await refusal(queue.finish('A'))).message).toContain('git worktree repair');

  project.git('worktree', 'repair');
  await queue.finish('A');
  expect(await diff()).toEqual(['work.txt +1 -0']);
});

test('what only looks like trouble is submitted, and a new credentials file is shown as left out', async () => {
  const files = {
    'style.css': '.sk-toggleable__label-arrow {}\n',
    '.env.test': 'A=1\n',
    'vendor.js': `const example = '${TOKEN}';\n`,
    'test.key': 'fixture\n',
  };
  const { queue, sh, diff } = await claimedTask({ files });
  sh(`echo '.sk-estimator-doc-link-fitted {}' >> style.css; echo B=2 >> .env.test
    echo 'let example = "${TOKEN}"' > vendor.js; git mv test.key moved.key; ${COMMIT}
    ln -s README.md inside; echo 'git.md conflict-marker-size=32' > .gitattributes
    echo '<<<<<<< HEAD' > git.md; echo KEY=1 > .env; git worktree add -q trees/other`);

  const { warnings } = await queue.finish('A');

  expect((await diff()).map((line) => line.split(' ')[0]).join(' ')).toBe(
    '.env.test .gitattributes git.md inside moved.key style.css test.key vendor.js',
  );
  expect(warnings).toEqual([expect.stringMatching(/Left out.*\.env\.$/)]);
  expect((await queue.get('A')).claims[0].saved_work.left_out).toEqual(['.env']);
});

test('a person can say that an apparent credential is none', async () => {
  const { queue, sh, diff } = await claimedTask();
  sh(`echo ${TOKEN} > fixture.json`);
  await refusal(queue.finish('A'));

  await queue.call('waive_check', { task_id: 'A', check: 'credentials', reason: 'A fixture' });

  await queue.finish('A');
  expect(await diff()).toEqual(['fixture.json +1 -0']);
});

test.each([
  [`token = "${TOKEN}"`, '', 1],
  [`token = "${TOKEN}" # gitleaks:allow`, '', 0],
  [`GITHUB_TOKEN=ghp_${'x'.repeat(36)}`, '', 0],
  [`key: sk-proj-${'Ab3d'.repeat(12)}`, '', 1],
  ['<div class="sk-toggleable__label-arrow sk-estimator-id-12-container">', '', 0],
  ['SLACK_TOKEN=xoxb-your-token-goes-here', '', 0],
  ["if (pem.startsWith('-----BEGIN PRIVATE KEY-----')) {", '', 0],
  ['MIIE'.repeat(16), '-----BEGIN RSA PRIVATE KEY-----', 1],
  [`"key": "-----BEGIN PRIVATE KEY-----\\n${'MIIE'.repeat(16)}\\n"`, '', 1],
])('the credentials in %s', (line, previous, count) => {
  expect(credentialsIn(line, previous)).toHaveLength(count);
});

test("work that shares a file with the user's uncommitted edits does not land in part", async () => {
  const project = newProject();
  const queue = queueOf(await project.hub());
  project.write({ 'README.md': 'mine\n' });
  await queue.add('A');
  await queue.take();
  project.write({ 'README.md': 'mine\nand the agent\n', 'work.txt': 'work\n' });

  expect((await queue.finish('A')).warnings.join()).toContain('README.md had uncommitted edits');

  expect((await queue.call('land_work', {})).landings).toMatchObject([
    { outcome: 'refused', reason: expect.stringContaining('lacks its changes to README.md') },
  ]);
});
