import { rmSync, writeFileSync } from 'node:fs';
import { hostname } from 'node:os';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { newProject } from '../support/project.ts';
import { scratchFolder } from '../support/repository.ts';

/** Variables under which Baton sees another host name, and perhaps a container's processes. */
function renamedTo(name: string, { isContainer = false, isClone = false } = {}) {
  const preload = join(scratchFolder(), 'rename.cjs');
  const contain = `const fs = require('node:fs'), { readlinkSync } = fs;
    fs.readlinkSync = (path, ...rest) => path === '/proc/self/ns/pid' ? 'pid:[1]' : readlinkSync(path, ...rest);`;
  const reboot = `const fs = require('node:fs'), { readFileSync } = fs;
    fs.readFileSync = (path, ...rest) => /boot_id$/.test(path) ? 'another' : readFileSync(path, ...rest);`;
  writeFileSync(
    preload,
    `require('node:os').hostname = () => '${name}'; ${isContainer ? contain : ''} ${isClone ? reboot : ''}
    require('node:module').syncBuiltinESMExports();`,
  );
  return { env: { NODE_OPTIONS: `--require ${preload}` } };
}

async function withClaim() {
  const project = newProject({ settings: { checks: { test: 'test -f work.txt' } } });
  await project.cli(['add', 'Do the work']);
  await project.cli(['next']);
  project.write({ 'work.txt': 'done\n' });
  return project;
}

test('a claim outlasts a change of the host name', async () => {
  const project = await withClaim();
  const done = await project.cli(['done', 'TASK-001'], renamedTo('on-the-train.local'));
  expect(done.stdout, done.stderr).toContain('complete (verified)');
});

test('a claim from before names were remembered goes on, under a new name too', async () => {
  const project = await withClaim();
  rmSync(project.path('.git/baton/hosts'), { recursive: true });
  await project.cli(['status'], renamedTo(hostname()));
  const done = await project.cli(['done', 'TASK-001'], renamedTo('at-home.local'));
  expect(done.stdout, done.stderr).toContain('complete (verified)');
});

test.runIf(process.platform === 'linux').each([
  ['a container that shares the clone', { isContainer: true }],
  ['a machine that was cloned from this one', { isClone: true }],
])('%s is another host', async (_name, machine) => {
  const project = await withClaim();
  const done = await project.cli(['done', 'TASK-001'], renamedTo('box', machine));
  expect(done.stderr).toContain('NOT_CLAIMED');
});

/** A project whose parent folder `mount` lists in this way. */
function mounted(describe: (folder: string) => string) {
  const project = newProject({ name: 'my project' });
  const bin = scratchFolder();
  const table = `/dev/sda1 on / type ext4 (rw)\nfar:/x on ${project.root}-2 type nfs (rw)\n${describe(dirname(project.root))}`;
  writeFileSync(join(bin, 'mount'), `#!/bin/sh\ncat <<'END'\n${table}\nEND\n`, { mode: 0o755 });
  return async (...args: string[]) => {
    const { stdout, stderr } = await project.cli(args, {
      env: { PATH: `${bin}:${process.env.PATH}` },
    });
    return stdout + stderr;
  };
}

test.each([
  ['nfs4', (folder) => `nas:/home on ${folder} type nfs4 (rw,vers=4.2)`],
  ['smbfs', (folder) => `//dev@nas/home on ${folder} (smbfs, nodev, mounted by dev)`],
  ['Windows drive', (folder) => `C:\\ on ${folder} type 9p (rw,aname=drvfs;path=C:\\)`],
])(
  'SQLite on a disk of the kind %s is warned of at first use, and by doctor',
  async (kind, line) => {
    const baton = mounted(line);
    const warning = new RegExp(`hub\\.db is on .*${kind}[^]*BATON_DB`);
    expect(await baton('add', 'First')).toMatch(warning);
    expect(await baton('add', 'Second')).not.toContain('BATON_DB');
    expect(await baton('doctor')).toMatch(warning);
  },
);

test('a local disk beside a network share is no cause for a warning', async () => {
  const baton = mounted((folder) => `/dev/sdb1 on ${folder} type xfs (rw)`);
  expect(await baton('add', 'First')).not.toContain('BATON_DB');
});
