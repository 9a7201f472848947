import { manualClock, newProject } from '../support/project.ts';
import { queueOf } from '../support/queue.ts';

export const MINUTE = 60_000;
export const HOUR = 60 * MINUTE;

/** An escalation that keeps the rules. It is due a day after a manual clock starts. */
export function question(fields = {}) {
  return {
    summary: 'Where should sessions be stored?',
    options: [
      { option: 'A', description: 'In the database', recommendation: true },
      { option: 'B', description: 'In signed cookies' },
    ],
    deadline: '2030-01-02T00:00:00Z',
    auto_resolution: { enabled: false },
    ...fields,
  };
}

/** A project with a manual clock, and a hub through which `owner` decides. */
export async function withInbox(options) {
  const project = newProject(options);
  const clock = manualClock();
  const hub = await project.hub({ clock: clock.now, actor: 'owner' });
  return {
    project,
    clock,
    hub,
    queue: queueOf(hub),
    ask: async (fields) => (await hub.call('create_escalation', question(fields))).escalation_id,
    answer: (decision_id, option, answer) =>
      hub.call('answer_decision', { decision_id, option, answer }),
    read: (decision_id) => hub.call('get_decision', { decision_id }),
    inbox: async () => (await hub.call('list_decisions', {})).decisions,
  };
}
