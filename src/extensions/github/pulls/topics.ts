/** The topics of the two questions that a pull request puts in the inbox. */
export const STILL_FAILING = 'pull_request_failing';
export const CLOSED_UNMERGED = 'pull_request_closed';

export function isPullRequestTopic(topic: string): boolean {
  return topic === STILL_FAILING || topic === CLOSED_UNMERGED;
}
