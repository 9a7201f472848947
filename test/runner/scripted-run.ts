import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { BATON } from '../support/processes.ts';
import { newProject } from '../support/project.ts';
import { scratchFolder } from '../support/repository.ts';

export const BRANCH = 'baton/integration';

/** Scripts can call `baton`, and order themselves with `signal NAME` and `await NAME`. */
const FUNCTIONS = `
baton() { "${process.execPath}" "${BATON}" "$@"; }
signal() { echo "$2" > "$NOTES/.$1.$$" && mv "$NOTES/.$1.$$" "$NOTES/$1"; }
await() { until [ -e "$NOTES/$1" ]; do sleep 0.05; done; }
`;

/** Starts a check or a set-up command that uses those functions. */
export const WITH_SIGNALS = '. "$NOTES/functions.sh";';

const AGENT = `
${WITH_SIGNALS}
echo "$BATON_TASK_ID $BATON_WORKER $BATON_RUN.$BATON_ATTEMPT" >> "$NOTES/launches"
cp "$BATON_BRIEF_FILE" "$NOTES/$BATON_TASK_ID.$BATON_RUN.$BATON_ATTEMPT.md"
script="$NOTES/$BATON_TASK_ID.sh"
[ -e "$script" ] || script="$NOTES/other.sh"
. "$script"
`;

/**
 * A project with a queue, and an agent that runs each task's `script`. Tasks that Baton adds, such
 * as repairs, get the script `other`.
 */
export async function scriptedRun({ tasks = {}, other = 'exit 1', ...options }) {
  const project = newProject(options);
  const notes = scratchFolder();
  const hub = await project.hub();
  writeFileSync(join(notes, 'functions.sh'), FUNCTIONS);
  writeFileSync(join(notes, 'agent.sh'), AGENT);
  writeFileSync(join(notes, 'other.sh'), other);
  for (const [task_id, given] of Object.entries(tasks)) {
    const { script, ...fields } = typeof given === 'string' ? { script: given } : given;
    writeFileSync(join(notes, `${task_id}.sh`), script);
    await hub.call('enqueue_task', { task_id, description: `Do ${task_id}`, ...fields });
  }
  const agent = `sh ${join(notes, 'agent.sh')}`;
  const note = (name: string) => readFileSync(join(notes, name), 'utf8');
  const hasNote = (name: string) => existsSync(join(notes, name));
  const startCli = (args: string[], { env = {}, ...rest } = {}) =>
    project.startCli(args, { ...rest, env: { NOTES: notes, ...env } });
  const start = (...args: string[]) => startCli(['run', '--exec', agent, ...args]);
  return {
    ...project,
    startCli,
    cli: (args: string[], options = {}) => startCli(args, options).finished,
    call: hub.call,
    agent,
    notes,
    note,
    signal: (name: string) => writeFileSync(join(notes, name), ''),
    /** Waits for a signal, and returns the value that came with it. */
    async signalled(name: string) {
      await expect.poll(() => hasNote(name)).toBe(true);
      return note(name).trim();
    },
    /** `TASK WORKER RUN.ATTEMPT` for each launch so far. */
    launches: () => (hasNote('launches') ? note('launches').trim().split('\n') : []),
    task: (task_id: string) => hub.call('get_task', { task_id }),
    landed: (path: string) => project.git('show', `${BRANCH}:${path}`),
    landedFiles: () => project.git('ls-tree', '-r', '--name-only', BRANCH).split('\n'),
    /** The titles on the branch's own line, oldest first. */
    landings: () =>
      project.git('log', '--reverse', '--first-parent', '--format=%s', `main..${BRANCH}`),
    run: (...args: string[]) => start(...args).finished,
    start,
  };
}

/** Fails with the run's whole output unless it finished the queue with no warning. */
export async function finishes(run) {
  const result = await run;
  expect({ code: result.code, stderr: result.stderr }, result.stdout).toEqual({
    code: 0,
    stderr: '',
  });
  expect(result.stdout).not.toContain('warning:');
  return result;
}
