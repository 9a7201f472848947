import { expect, onTestFinished } from 'vitest';
import { Context } from '../../src/engine/context.ts';
import { openRun, recordHeartbeat } from '../../src/extensions/runs/api.ts';
import { connect } from '../../src/hub.ts';
import { Board } from '../../src/runner/api.ts';
import { describeBoard } from '../../src/runner/recorder.ts';
import { isRunning } from '../support/processes.ts';

/** A run's record with no runner behind it. This process holds it, and the test gives its heartbeats. */
export async function recordedRun(project, { clock = undefined, request = {} } = {}) {
  const { root, database } = project;
  const { connection, close } = await connect({
    root,
    database,
    clock,
    role: 'admin',
    actor: 'me',
  });
  onTestFinished(close);
  const ctx = new Context(connection.workspace, connection.caller);
  const progress = describeBoard(new Board(() => {}), 0);
  const run = await openRun(ctx, { request, branch: 'baton/integration', progress });
  const beat = (messages: string[] = [], changes = {}) => {
    const lines = messages.map((message) => ({ at: 0, tone: 'plain', task_id: null, message }));
    return ctx.write((tx) => recordHeartbeat(tx, run, { progress, lines, changes }));
  };
  return { run_id: run.id, beat };
}

/** Reads a project's detached runs, and ends any that the test leaves going. */
export function watchRuns(call) {
  onTestFinished(async () => {
    for (const { pid } of (await call('list_runs', { live: true })).runs) {
      process.kill(pid, 'SIGKILL');
      await expect.poll(() => isRunning(pid)).toBe(false);
    }
  });
  const read = (run_id = 'RUN-001') => call('get_run', { run_id, limit: 1000 });
  return {
    read,
    async reaches(status: string, run_id = 'RUN-001') {
      await expect.poll(async () => (await read(run_id)).status).toBe(status);
      return read(run_id);
    },
    says: (words: string) =>
      expect
        .poll(async () => (await read()).lines.map(({ message }) => message).join('\n'))
        .toContain(words),
  };
}
