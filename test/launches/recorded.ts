import { onTestFinished } from 'vitest';
import { recordLaunch } from '../../src/agents/launches/api.ts';
import { connect } from '../../src/hub.ts';

/** Records a launch as a runner does, with no agent. `work` fills in the recording. */
export async function recorded(project, work, { clock, ...fields } = {}): Promise<string> {
  const { root, database } = project;
  const { connection, close } = await connect({
    root,
    database,
    clock,
    role: 'admin',
    actor: 'runner',
  });
  onTestFinished(close);
  const draft = {
    ...{ run_id: 'RUN-001', role: 'worker', worker_id: 'one', vendor: 'exec', is_resumed: 0 },
    ...{ task_id: null, plan_id: null, claim_id: null },
    worktree: root,
    log: project.path('.git/baton/raw.log'),
    ...fields,
  };
  return connection.withContext((ctx) =>
    recordLaunch(ctx, draft, async (recording) => {
      await work(recording);
      return recording.id;
    }),
  );
}
