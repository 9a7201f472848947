import { spawnSync } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';
import { groupBy } from '../kernel/collections.ts';
import { codeOf } from '../kernel/errors.ts';
import { randomHex } from '../kernel/ids.ts';

const MARK_PREFIX = 'BATON_COMMAND_';

/** Whether a shell command that names the program would find it. */
export function isInstalled(program: string): boolean {
  return spawnSync('/bin/sh', ['-c', 'command -v "$1"', 'baton', program]).status === 0;
}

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
  for (const group of groups) signalIfAlive(-group, signal);
}

function signalIfAlive(target: number, signal: NodeJS.Signals): void {
  try {
    process.kill(target, signal);
  } catch {
    // It has ended already.
  }
}

/**
 * The name of a variable to give to one command. Its descendants inherit it however they detach
 * themselves, and as the name is random, no other process can have it.
 */
export function newMark(): string {
  return `${MARK_PREFIX}${randomHex(12)}`;
}

/** Whether this process carries a mark, so that all it starts will be ended with that command. */
export function isUnderCommand(): boolean {
  return Object.keys(process.env).some((name) => name.startsWith(MARK_PREFIX));
}

/** Ends the processes that carry the mark, and then any that those started meanwhile. */
export function endMarked(mark: string): void {
  const ended = new Set<number>();
  for (let round = 0; round < 10; round += 1) {
    const found = markedProcesses(`${mark}=`).filter((pid) => !ended.has(pid));
    if (found.length === 0) return;
    for (const pid of found) {
      signalIfAlive(pid, 'SIGKILL');
      ended.add(pid);
    }
  }
}

/** The same as a shell command, for when Baton has died. It finds nothing where there is no /proc. */
export function endMarkedInShell(mark: string): string {
  return `kill -KILL $(grep -ls ${mark}[=] /proc/[0-9]*/environ | cut -d/ -f3)`;
}

function markedProcesses(assignment: string): number[] {
  if (process.platform !== 'linux') {
    const options = { encoding: 'utf8', maxBuffer: Infinity } as const;
    const { stdout } = spawnSync('ps', ['-Eww', '-x', '-o', 'pid=,command='], options);
    const lines = (stdout ?? '').split('\n').filter((line) => line.includes(assignment));
    return lines.flatMap((line) => /^ *(\d+) /.exec(line)?.[1] ?? []).map(Number);
  }
  const isMarked = (pid: string) => {
    try {
      return readFileSync(`/proc/${pid}/environ`).includes(assignment);
    } catch {
      // It has ended, or is another user's.
      return false;
    }
  };
  return readdirSync('/proc')
    .filter((name) => /^\d+$/.test(name) && isMarked(name))
    .map(Number);
}
