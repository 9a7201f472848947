import type { Tx } from '../../engine/context.ts';
import type { DomainEvent } from '../../engine/events.ts';
import { defineFeature } from '../../engine/feature.ts';
import { isPullRequestTopic } from './pulls/topics.ts';

async function forgetShipping(tx: Tx, event: DomainEvent): Promise<void> {
  if (!event.task?.shipped_commit) return;
  await (await import('./pulls/shipping.ts')).forgetShipping(tx, event);
}

export const github = defineFeature({
  operations: {
    open_pull_request: async () => (await import('./operations.ts')).openPullRequest,
    list_pull_requests: async () => (await import('./operations.ts')).listPullRequests,
    sync_issues: async () => (await import('./operations.ts')).syncIssues,
  },
  reactions: {
    'task.requeued': forgetShipping,
    'task.reverted': forgetShipping,
    'task.recalled': forgetShipping,
    async 'decision.resolved'(tx, event) {
      if (!isPullRequestTopic(event.data.topic)) return;
      await (await import('./pulls/questions.ts')).applyAnswer(tx, event);
    },
  },
});
