import { savePullRequest } from '../../src/extensions/github/pulls/records.ts';
import { connect } from '../../src/hub.ts';

/** Merged pull requests in a project's record, for tests that only list them. */
export async function recordPullRequests({ root, database }, count: number) {
  const { connection, close } = await connect({ root, database, role: 'admin', actor: 'test' });
  await connection.withContext((ctx) =>
    ctx.write(async (tx) => {
      for (let number = 1; number <= count; number += 1) {
        await savePullRequest(tx, {
          id: `acme/shop#${number}`,
          repo: 'acme/shop',
          number,
          url: `https://github.example.invalid/acme/shop/pull/${number}`,
          title: `Change ${number}`,
          branch: 'baton/integration',
          head: 'baton/integration',
          head_commit: '1'.repeat(40),
          task_id: null,
          state: 'merged',
          checks: 'passing',
          merge_commit: '2'.repeat(40),
          decision_id: null,
          created_at: tx.now,
          ended_at: tx.now,
        });
      }
    }),
  );
  await close();
}
