import { MINUTE } from '../../src/kernel/clock.ts';
import { manualClock, newProject } from '../support/project.ts';

export const LOGGED = 'echo "$BATON_FROM_VERSION>$BATON_TO_VERSION" >> .git/runs';

/** A project where v1 has been seen healthy, and whose rollback command logs each of its runs. */
export async function deployed({ rollback = {}, settings = {}, ...options } = {}) {
  const project = newProject({
    settings: { rollback: { command: LOGGED, ...rollback }, ...settings },
    ...options,
  });
  const clock = manualClock();
  const { call } = await project.hub({ clock: clock.now });
  const report = (version: string, fields = {}) => call('report_health', { version, ...fields });
  await report('v1', { error_rate_percent: 0.1, response_time_p95_ms: 100 });
  return {
    project,
    clock,
    call,
    report,
    corrupt: (version = 'v2', fields = {}) => report(version, { data_corruption: true, ...fields }),
    /** Reports each error rate after a pause, and returns the last reply. */
    async reportRates(version: string, rates: number[], pause = MINUTE) {
      let reply: unknown;
      for (const error_rate_percent of rates) {
        clock.advance(pause);
        reply = await report(version, { error_rate_percent });
      }
      return reply;
    },
    record: () => call('get_rollback', {}),
    update: (fields) => call('update_rollback', fields),
    inbox: async () => (await call('list_decisions', {})).decisions,
    runs: () => (project.exists('.git/runs') ? project.read('.git/runs').trim().split('\n') : []),
  };
}
