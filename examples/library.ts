// A worker written against the library. Run it in a git repository that has no checks configured.
import { BatonError, openHub } from 'baton-hub';

const hub = await openHub({ renewClaims: true });
try {
  await hub.call('enqueue_task', { description: 'Say hello' });

  const task = await hub.call('dequeue_task', { worker_id: 'greeter' });
  if (task.task_id !== null) {
    const { task_id, title } = task;
    const verification = { all_passed: true };
    const { status, evidence } = await hub.call('complete_task', { task_id, verification });
    console.log(`${title}: ${status} (${evidence})`);
  }
} catch (error) {
  if (!(error instanceof BatonError)) throw error;
  console.error(`${error.code}: ${error.message}`);
  process.exitCode = 1;
} finally {
  await hub.close();
}
