import { execFileSync } from 'node:child_process';
import { newProject } from '../support/project.ts';
import { queueOf } from '../support/queue.ts';

export const TOKEN = `ghp_${'a1B2'.repeat(9)}`;

/** Task A, claimed by an agent that was started by hand in a worktree of its own. */
export async function claimedTask({ before = '', task = {}, ...options } = {}) {
  const project = newProject(options);
  const shellIn = (cwd: string) => (script: string) =>
    execFileSync('sh', ['-ec', script], { cwd, encoding: 'utf8', stdio: 'pipe' }).trimEnd();
  shellIn(project.root)(before);
  const worktree = project.addWorktree('agent');
  const queue = queueOf(await project.hub({ root: worktree.root }));
  await queue.add('A', task);
  await queue.take();
  return {
    project,
    worktree,
    queue,
    sh: shellIn(worktree.root),
    /** Each file of the task's diff, as `path +added -removed`. */
    async diff(input = {}) {
      const { files } = await queue.call('get_diff', { task_id: 'A', ...input });
      return files.map(({ path, added, removed }) => `${path} +${added} -${removed}`);
    },
  };
}
