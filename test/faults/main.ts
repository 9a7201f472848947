// npm run faults -- [--kills N] [--seed TEXT] [--database sqlite|postgres] [--without GUARD]
import '../support/environment.ts';
import { spawnSync } from 'node:child_process';
import { chmodSync } from 'node:fs';
import { parseArgs } from 'node:util';
import { ownMounts, scratchDisk } from './disk.ts';
import { runStorm } from './storm.ts';

const { values: flags } = parseArgs({
  options: {
    kills: { type: 'string', default: '1000' },
    seed: { type: 'string', default: '1' },
    database: { type: 'string', multiple: true, default: ['sqlite', 'postgres'] },
    without: { type: 'string' },
    'has-own-mounts': { type: 'boolean', default: false },
  },
});

const [unshare, ...prefix] = (!flags['has-own-mounts'] && ownMounts()) || [];
if (unshare) {
  const again = [
    process.execPath,
    ...process.execArgv,
    ...process.argv.slice(1),
    '--has-own-mounts',
  ];
  process.exit(spawnSync(unshare, [...prefix, ...again], { stdio: 'inherit' }).status ?? 1);
}

const disk = scratchDisk(flags['has-own-mounts']);
if (!disk.isSmall) console.error('The full disk is SKIPPED: this user may not mount a small one.');
// PostgreSQL's files, and whatever Baton keeps for a moment, go on the same disk.
chmodSync(disk.folder, 0o1777);
process.env.TMPDIR = disk.folder;
try {
  for (const database of flags.database) {
    const report = await runStorm({ ...flags, kills: Number(flags.kills), database, disk });
    console.log(JSON.stringify(report, null, 2));
    if (report.faults?.length > 0) process.exitCode = 1;
  }
} finally {
  disk.remove();
}
