import { expect } from 'vitest';
import { refusal } from './project.ts';

/**
 * Gives `refuses(attempt, code, words)`. The attempt must fail with that code and a message that has
 * those words, and must leave the events, the tasks, the branches and the checkout as they were.
 */
export async function refusalsIn(project) {
  const { call } = await project.hub({ remote: true });
  const state = async () => ({
    events: (await call('list_events', { limit: 1000 })).events,
    tasks: (await call('list_tasks', {})).tasks.map(({ task_id, status }) => [task_id, status]),
    branches: project.git('for-each-ref', 'refs/heads'),
    files: project.git('status', '--porcelain'),
  });
  return async (attempt: () => Promise<unknown>, code: string, words: string | RegExp) => {
    const before = await state();
    const error = await refusal(attempt());
    expect(error.code, error.message).toBe(code);
    expect(error.message).toMatch(words);
    expect(await state()).toEqual(before);
    return error;
  };
}

/** A command as a call: it runs with `--json`, and its error is thrown. */
export async function callCli(project, args: string[], options = {}) {
  const { code, json } = await project.cli([...args, '--json'], options);
  if (code === 0) return json;
  throw Object.assign(new Error(), json.error);
}
