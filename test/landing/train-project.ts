import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { completeByHand } from '../runner/by-hand.ts';
import { BRANCH } from '../runner/scripted-run.ts';
import { newProject } from '../support/project.ts';
import { scratchFolder } from '../support/repository.ts';

/** A project whose check runs `script` when it is landing, and notes each tree that it saw pass. */
export async function trainProject(script = 'true', { checks = {}, ...settings } = {}) {
  const notes = scratchFolder();
  const atLanding = `echo >> ${notes}/runs; (NOTES=${notes}; ${script}) && git rev-parse HEAD^{tree} >> ${notes}/passed`;
  const project = newProject({
    settings: {
      checks: { test: `case $PWD in */landing-*) ${atLanding} ;; esac`, ...checks },
      landing: { batch: 16 },
      ...settings,
    },
  });
  const hub = await project.hub();
  const note = (name: string) =>
    existsSync(join(notes, name)) ? readFileSync(join(notes, name), 'utf8') : '';
  const line = (format: string) =>
    project
      .git('log', '--first-parent', `--format=${format}`, `main..${BRANCH}`)
      .split('\n')
      .filter(Boolean);
  return {
    ...project,
    notes,
    note,
    line,
    call: hub.call,
    runs: () => note('runs').length,
    task: (task_id: string) => hub.call('get_task', { task_id }),
    files: () => project.git('diff', '--name-only', 'main', BRANCH).split('\n').filter(Boolean),
    uncheckedTrees: () => line('%T').filter((tree) => !note('passed').includes(tree)),
    async complete(ids: string[]) {
      for (const id of ids) await completeByHand(project, id, { [id]: `${id}\n` });
    },
  };
}
