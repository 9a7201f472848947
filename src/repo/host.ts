import { spawnSync } from 'node:child_process';
import { existsSync, readFileSync, readlinkSync } from 'node:fs';
import { hostname } from 'node:os';
import { join } from 'node:path';
import { writeFileAtomically } from '../kernel/files.ts';
import { sha256 } from '../kernel/ids.ts';
import type { Repository } from './repository.ts';

/**
 * The name that this machine had when Baton first ran on it in this clone. macOS renames a machine
 * as it changes networks, and a claim must not then look like another machine's. Machines and
 * containers that share the clone still have a name each.
 */
export function hostName({ stateDir }: Repository): string {
  const current = hostname();
  const memo = (key: string) => join(stateDir, 'hosts', sha256(key).slice(0, 16));
  const recall = (key: string) =>
    (existsSync(memo(key)) && readFileSync(memo(key), 'utf8')) || undefined;
  try {
    // Identifying the machine may take a process, so that is done once for each name.
    const known = recall(`name ${current}`);
    if (known) return known;
    const machine = `machine ${machineId() ?? current}`;
    const name = recall(machine) ?? current;
    writeFileAtomically(memo(machine), name);
    writeFileAtomically(memo(`name ${current}`), name);
    return name;
  } catch {
    // A sandbox may protect the git folder, and the current name is right until it changes.
    return current;
  }
}

function machineId(): string | undefined {
  if (process.platform === 'darwin') {
    const query = ['-rd1', '-c', 'IOPlatformExpertDevice'];
    const { stdout } = spawnSync('/usr/sbin/ioreg', query, { encoding: 'utf8' });
    return /"IOPlatformUUID" = "(.+)"/.exec(stdout ?? '')?.[1];
  }
  // Not /etc/machine-id, which machines that were cloned from one image often share.
  const boot = readFileSync('/proc/sys/kernel/random/boot_id', 'utf8').trim();
  // Containers share their host's boot, but cannot see each other's processes.
  return `${boot} ${readlinkSync('/proc/self/ns/pid')}`;
}
