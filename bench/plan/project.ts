import { execFileSync } from 'node:child_process';
import {
  appendFileSync,
  chmodSync,
  existsSync,
  readFileSync,
  rmSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import { dirname, join } from 'node:path';
import { timed } from '../benchmark.ts';
import { git, PLAIN_ENV, scratchFolder, scratchRepository } from '../scratch.ts';

export interface PlannedTask {
  id: string;
  needs: string[];
}

export interface Scenario {
  tasks: PlannedTask[];
  workers: number;
  /** Shell commands. The agent's runs after its task's file is written, and the check's must pass. */
  agent: string;
  check: string;
  setup: string;
  files?: Record<string, string>;
}

/** The id that a new queue gives to the task with this number. */
export function taskId(number: number): string {
  return `TASK-${String(number).padStart(3, '0')}`;
}

export function independentTasks(count: number): PlannedTask[] {
  return Array.from({ length: count }, (_, index) => ({ id: taskId(index + 1), needs: [] }));
}

/** For an agent: starts the count of git processes and the time until the last landing afresh. */
export const START_COUNTING = ': > "$NOTES/git.log"; touch "$NOTES/start"';

const FILES = {
  '.gitignore': 'node_modules\n',
  'package.json': JSON.stringify({ scripts: { test: 'node --test' }, dependencies: { a: '1' } }),
  'package-lock.json': '{}',
  'src/index.js': 'export {};\n',
};

/**
 * Stands in for npm, so that a set-up and a check take a known time and hardly any of the CPU. The
 * check lists a test for each source file, which gives proof something to compare.
 */
const npmFor = ({ setup, check }: Scenario) => `#!/bin/sh
echo "$1 \${PWD##*/}" >> "$NOTES/npm.log"
if [ "$1" = ci ]; then
  mkdir -p node_modules/a && echo installed > node_modules/a/index.js && ${setup}
else
  test -e node_modules/a/index.js && ${check} || exit 1
  echo 'TAP version 13'
  ls src | awk '{ print "ok " NR " - loads " $0 " and finds its name" } END { print "1.." NR }'
fi
`;

const agentFor = ({ agent }: Scenario) => `
echo "export const name = '$BATON_TASK_ID';" > "src/$BATON_TASK_ID.js"
${agent}
`;

/** An npm project that one build of Baton has set up with `init`, with the scenario's tasks queued. */
export class Project {
  readonly root: string;
  readonly #cli: string;
  readonly #scenario: Scenario;
  readonly #notes = scratchFolder();

  constructor(cli: string, scenario: Scenario) {
    this.#cli = cli;
    this.#scenario = scenario;
    this.root = scratchRepository({ ...FILES, ...scenario.files });
    writeFileSync(this.#note('agent.sh'), agentFor(scenario));
    writeFileSync(this.#note('npm'), npmFor(scenario));
    chmodSync(this.#note('npm'), 0o755);
    this.#baton(['init', '--clients', 'cursor']);
    // The `init` of release 0.1.0 finds the checks, but no set-up.
    const settings = join(this.root, 'baton.yaml');
    if (!/^worktrees:/m.test(readFileSync(settings, 'utf8'))) {
      appendFileSync(settings, '\nworktrees:\n  setup: npm ci\n');
    }
    git(this.root, 'add', '--all');
    git(this.root, 'commit', '--quiet', '--no-verify', '-m', 'Add Baton');
    const tasks = scenario.tasks.map(({ id, needs }) => ({
      id,
      description: `Write ${id}`,
      after: needs,
    }));
    writeFileSync(this.#note('plan.json'), JSON.stringify({ tasks }));
    this.#baton(['import', this.#note('plan.json')]);
  }

  /** One `baton run`, from the command's start to its exit. Throws unless every task lands. */
  async run() {
    const { workers, tasks } = this.#scenario;
    const args = ['run', '--workers', String(workers), '--exec', 'sh "$NOTES/agent.sh"'];
    writeFileSync(this.#note('start'), '');
    const time = await timed(() => this.#baton(args, { GIT_TRACE: this.#note('git.log') }));
    const files = git(this.root, 'ls-tree', '--name-only', 'baton/integration:src').split('\n');
    const absent = tasks.filter(({ id }) => !files.includes(`${id}.js`));
    if (absent.length > 0) throw new Error(`${absent.length} of ${tasks.length} did not land.`);
    const landedAt = statSync(join(this.root, '.git/logs/refs/heads/baton/integration')).mtimeMs;
    return {
      seconds: time / 1000,
      untilLandedMs: landedAt - statSync(this.#note('start')).mtimeMs,
      setups: this.#count('npm.log', /^ci /gm),
      landingChecks: this.#count('npm.log', /^(?!ci )\S+ landing/gm),
      gitProcesses: this.#count('git.log', /trace: built-in: /g),
    };
  }

  remove(): void {
    rmSync(dirname(this.root), { recursive: true });
  }

  #baton(args: string[], variables = {}): void {
    const notes = this.#notes;
    const env = { ...PLAIN_ENV, PATH: `${notes}:${process.env.PATH}`, HOME: notes, NOTES: notes };
    const options = { cwd: this.root, env: { ...env, ...variables }, encoding: 'utf8' } as const;
    execFileSync(process.execPath, [this.#cli, ...args], options);
  }

  #note(name: string): string {
    return join(this.#notes, name);
  }

  #count(name: string, pattern: RegExp): number {
    const file = this.#note(name);
    return existsSync(file) ? (readFileSync(file, 'utf8').match(pattern)?.length ?? 0) : 0;
  }
}
