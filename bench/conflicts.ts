import { execFileSync, spawnSync } from 'node:child_process';
import { readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { openHub } from '../src/index.ts';
import type { Benchmark, Figure } from './benchmark.ts';
import { BATON, git, scratchFolder, scratchRepository } from './scratch.ts';

const BRANCHES = Array.from({ length: 200 }, (_, index) => `feature/task-${index + 1}`);
const HANDOFF = '.agents/HANDOFF.md';
const SESSIONS = '## Recent Sessions\n';

/** The default branch moves on beneath the open branches, as it does under the shipped workflow. */
const REFRESH_EVERY = 20;

/** The git commands by which a host brings a branch in. Only the first can conflict. */
const METHODS = {
  merged: (branch: string) => [['merge', '--no-ff', '--no-edit', `origin/${branch}`]],
  squashed: (branch: string) => [
    ['merge', '--squash', `origin/${branch}`],
    ['commit', '-m', branch],
  ],
  rebased: (branch: string) => [
    ['rebase', 'main', `origin/${branch}`],
    ['checkout', '-B', 'main'],
  ],
};
type Method = keyof typeof METHODS;

interface Layout {
  start(): string;
  /** What an agent leaves for the next one, in its own clone. */
  record(clone: string, branch: string): Promise<void>;
  refresh?(host: string): Promise<void>;
  /** How many of the branches' records the default branch has. */
  count(host: string): number;
}

const sharedFile: Layout = {
  start: () => scratchRepository({ [HANDOFF]: `# Handoff\n\n${SESSIONS}` }),
  async record(clone, branch) {
    const file = join(clone, HANDOFF);
    const entry = `\n### ${branch}\n\nDid ${branch}. Next: review ${branch}.\n`;
    writeFileSync(file, readFileSync(file, 'utf8').replace(SESSIONS, SESSIONS + entry));
  },
  count: (host) => readFileSync(join(host, HANDOFF), 'utf8').split('\n### ').length - 1,
};

const tiers: Layout = {
  start() {
    const root = scratchRepository();
    execFileSync(process.execPath, [BATON, 'init', '--clients', 'cursor'], {
      cwd: root,
      stdio: 'pipe',
    });
    commitAll(root, 'Set Baton up');
    return root;
  },
  // Every clone has a database of its own, so all of them write "session 01" on the same day.
  async record(clone, branch) {
    const hub = await openHub({ root: clone });
    const { session_id } = await hub.call('start_session', { agent_type: 'Executor' });
    const timestamp = new Date().toISOString();
    await hub.call('submit_handoff', {
      handoff: { agent: 'Executor', timestamp, status: 'partial', phase: 'build', project: 'shop' },
      next_agent: 'Reviewer',
      next_action: `Review ${branch}`,
    });
    await hub.call('end_session', { session_id, summary: 'Did the task' });
    await hub.close();
  },
  async refresh(host) {
    const hub = await openHub({ root: host });
    await hub.call('prune_handoffs', {});
    await hub.call('write_dashboard', {});
    await hub.close();
    commitAll(host, 'Refresh the dashboard');
  },
  count: (host) => readdirSync(join(host, '.agents/sessions')).length,
};

function commitAll(root: string, message: string): void {
  git(root, 'add', '--all');
  git(root, 'commit', '--quiet', '--no-verify', '--allow-empty', '-m', message);
}

function cloneOf(origin: string): string {
  const clone = scratchFolder();
  git(clone, 'clone', '--quiet', '--single-branch', origin, '.');
  return clone;
}

/** All the branches start from one commit, and none changes another's code. */
async function originWithBranches(layout: Layout): Promise<string> {
  const origin = layout.start();
  const pristine = cloneOf(origin);
  for (const [index, branch] of BRANCHES.entries()) {
    const clone = cloneOf(pristine);
    git(clone, 'switch', '--quiet', '--create', branch);
    writeFileSync(join(clone, `task-${index}.txt`), `${branch}\n`);
    await layout.record(clone, branch);
    commitAll(clone, `Do ${branch}`);
    git(clone, 'push', '--quiet', origin, branch);
    rmSync(clone, { recursive: true });
  }
  return origin;
}

/** The host is a plain clone, which like a hosting service has neither hooks nor merge drivers. */
async function conflictsIn(origin: string, layout: Layout, method: Method): Promise<number> {
  const host = scratchFolder();
  git(host, 'clone', '--quiet', '--config', 'gc.auto=0', origin, '.');
  let conflicts = 0;
  for (const [index, branch] of BRANCHES.entries()) {
    const [first = [], ...rest] = METHODS[method](branch);
    if (spawnSync('git', first, { cwd: host }).status !== 0) {
      if (git(host, 'ls-files', '--unmerged') === '')
        throw new Error(`git ${first.join(' ')} failed.`);
      conflicts += 1;
      // It is resolved as a person would, by keeping both sides.
      git(host, ...(method === 'rebased' ? ['rebase', '--abort'] : ['reset', '--hard']));
      git(host, '-c', 'merge.default=union', ...first);
    }
    for (const command of rest) git(host, ...command);
    if ((index + 1) % REFRESH_EVERY === 0) await layout.refresh?.(host);
  }
  const arrived = layout.count(host);
  if (arrived !== BRANCHES.length) throw new Error(`Only ${arrived} records were ${method}.`);
  return conflicts;
}

export const conflicts: Benchmark = {
  name: 'conflicts',
  async run() {
    const origins = {
      shared: await originWithBranches(sharedFile),
      tiers: await originWithBranches(tiers),
    };
    const rate = (count: number) => `${((100 * count) / BRANCHES.length).toFixed(1)}% (${count})`;
    const figures: Figure[] = [];
    for (const method of Object.keys(METHODS) as Method[]) {
      const before = await conflictsIn(origins.shared, sharedFile, method);
      const after = await conflictsIn(origins.tiers, tiers, method);
      figures.push({
        measure: `Conflicts in ${BRANCHES.length} concurrent branches, ${method}: one shared HANDOFF.md, then Baton's tiers`,
        result: `${rate(before)}, then ${rate(after)}`,
        goal: 'none with the tiers',
        isMet: after === 0,
      });
    }
    return figures;
  },
};
