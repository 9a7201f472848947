import { spawnSync } from 'node:child_process';
import { isInside, realPath } from '../../kernel/files.ts';
import type { StoreLocation } from '../location.ts';

/** A line of `mount`: Linux puts the type before the options, and macOS first among them. */
const MOUNT = /^.*? on (\/.*?) (?:type (\S+) \((.*)\)|\(([^,)]+).*\))$/;

const NETWORK_TYPE =
  /^(nfs\d?|cifs|smb\w*|afpfs|afs|webdav|ceph|lustre|vboxsf|fuse\.(sshfs|glusterfs|rclone))$/;

/**
 * What is wrong, if the database lies where SQLite's locks and shared memory cannot be trusted.
 * SQLite accepts such a disk, and fails only once two processes use it.
 */
export function examineDisk(location: StoreLocation) {
  if (location.kind !== 'sqlite') return undefined;
  const disk = unfitDiskOf(realPath(location.path));
  if (disk === undefined) return undefined;
  const detail = `${location.path} is on ${disk}, where SQLite's locks can fail and damage it.`;
  const remedy =
    'Move the repository to a local disk, or set BATON_DB to a file on one or to a postgres:// ' +
    'URL. `baton backup` and `baton restore` carry a queue over.';
  return { detail, remedy };
}

function unfitDiskOf(path: string): string | undefined {
  const { stdout } = spawnSync('mount', { encoding: 'utf8', timeout: 5000 });
  const mounts = (stdout ?? '').split('\n').flatMap((line) => {
    const [, folder, linuxType, options = '', macType] = MOUNT.exec(line) ?? [];
    const type = linuxType ?? macType ?? '';
    return folder && isInside(folder, path) ? { folder, type, options } : [];
  });
  // The sort is stable, so of two mounts on one folder the later, which hides the other, is last.
  const mount = mounts.sort((one, other) => one.folder.length - other.folder.length).at(-1);
  if (!mount) return undefined;
  if (mount.type === 'drvfs' || mount.options.includes('aname=drvfs')) {
    return `a Windows drive (${mount.folder})`;
  }
  return NETWORK_TYPE.test(mount.type) ? `a network file system (${mount.type})` : undefined;
}
