import { manualClock, newProject } from '../support/project.ts';

export const DOCUMENTS = ['ASSESSMENT', 'GAP_ANALYSIS', 'TECH_DEBT', 'ENHANCEMENT_PLAN'].map(
  (name) => `docs/${name}.md`,
);

/** A project whose assessment has begun, with the calls that tests make most. */
export async function assessing(agents: string[] | undefined, { start = {}, ...options } = {}) {
  const project = newProject(options);
  const clock = manualClock();
  const { call } = await project.hub({ clock: clock.now });
  return {
    project,
    clock,
    call,
    started: await call('start_parallel_assessment', { agents, ...start }),
    submit: (agent: string, score: number, fields = {}) =>
      call('submit_assessment_result', { agent, score, ...fields }),
    aggregate: () => call('get_aggregated_assessment', {}),
    status: () => call('get_assessment_status', {}),
    inbox: async () => (await call('list_decisions', {})).decisions,
  };
}
