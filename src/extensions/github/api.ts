export { diagnoseGithub } from './diagnosis.ts';
export { listPullRequests, openPullRequest, syncIssues } from './operations.ts';
export { keepPolling, pushAfterRun } from './polling.ts';
export { openPullRequestsOn } from './pulls/records.ts';
export type { IssueReport, PullRequestReport, PullRequestView } from './views.ts';
