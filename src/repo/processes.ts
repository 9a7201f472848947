import { spawnSync } from 'node:child_process';
import { groupBy } from '../kernel/collections.ts';
import { codeOf } from '../kernel/errors.ts';

export function isProcessAlive(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return codeOf(error) === 'EPERM';
  }
}

/** The process groups that a process's descendants lead. Coding clients start one for each tool. */
export function groupsBelow(ancestor: number | undefined): number[] {
  const { stdout } = spawnSync('ps', ['-A', '-o', 'pid=,ppid=,pgid='], { encoding: 'utf8' });
  const processes = (stdout ?? '').split('\n').map((line) => {
    const [pid = 0, parent = 0, group = 0] = line.trim().split(/\s+/).map(Number);
    return { pid, parent, group };
  });
  const children = groupBy(processes, ({ parent }) => parent);
  const descendants = ancestor === undefined ? [] : [...(children.get(ancestor) ?? [])];
  for (const { pid } of descendants) descendants.push(...(children.get(pid) ?? []));
  return descendants.filter(({ pid, group }) => pid === group).map(({ group }) => group);
}

export function signalGroups(groups: Iterable<number>, signal: NodeJS.Signals): void {
  for (const group of groups) {
    try {
      process.kill(-group, signal);
    } catch {
      // The group has ended already.
    }
  }
}
