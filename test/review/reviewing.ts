import { newProject } from '../support/project.ts';
import { queueOf } from '../support/queue.ts';

export const CART = 'function total(items) {\n  return items.length;\n}\n';

/** A project whose work is held, with a person and an author who has a worktree of its own. */
export async function reviewedProject({
  database,
  review = { person: 'always' },
  ...options
} = {}) {
  const { clock, settings } = options;
  const project = newProject({ database, settings: { review, ...settings } });
  const worktree = project.addWorktree('author');
  const person = queueOf(await project.hub({ clock, actor: 'ann' }));
  const author = queueOf(await project.hub({ clock, root: worktree.root, role: 'agent' }));
  return {
    project,
    worktree,
    person,
    author,
    /** Takes the task, writes the files and completes it. Returns the reply, with the brief. */
    async submit(task_id: string, files = { 'cart.js': CART }, report = {}) {
      const { brief } = await author.take('author', { task_id });
      worktree.write(files);
      return { ...(await author.finish(task_id, report)), brief };
    },
    review: (task_id: string) => person.call('get_review', { task_id }),
    inbox: async () => (await person.call('list_decisions', {})).decisions,
  };
}
