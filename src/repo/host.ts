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
  const memo = (name: string) => join(stateDir, 'hosts', name);
  const recall = (file: string) => (existsSync(file) && readFileSync(file, 'utf8')) || undefined;
  try {
    // Identifying the machine may take a process, so that is done once for each name. This memo's
    // name is no hash, which spares every start the loading of `node:crypto`.
    const ofName = memo(`name-${encodeURIComponent(current)}`);
    const known = recall(ofName);
    if (known) return known;
    const ofMachine = memo(sha256(`machine ${machineId() ?? current}`).slice(0, 16));
    const name = recall(ofMachine) ?? current;
    writeFileAtomically(ofMachine, name);
    writeFileAtomically(ofName, name);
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
