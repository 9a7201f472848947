import type { Evidence, TaskProblem, TaskStatus } from '../../store/schema/queue.ts';
import type { ReviewerKind } from '../../store/schema/reviews.ts';
import type { Usage } from './fields.ts';

export type FailureCause = 'checks' | 'reported' | 'lapsed';

interface OnClaim {
  claim_id: string;
}

type Result = OnClaim & {
  evidence: Evidence;
  files_changed: number;
  outside_scope: string[];
  usage?: Usage | undefined;
};

declare module '../../engine/events.ts' {
  /**
   * `task.claimed` and `task.completed` can be emitted by a shared writer. A reaction to them must
   * change rows by atomic updates only; a task with a `context` is always completed exclusively.
   */
  interface EventData {
    'worker.registered': { category: string | null; capabilities: string[] };
    'task.created': { title: string };
    /** `asked` names the fields, if any, that now ask for something else, and since which version. */
    'task.edited': { fields: string[]; asked?: { version: number; terms: string[] } };
    'task.claimed': OnClaim & {
      run: number;
      worktree: string | null;
      /** The claim was made only to check work that was done without one. */
      for_checking?: true | undefined;
    };
    'task.restored': OnClaim;
    'task.progress': { message: string };
    'task.verifying': OnClaim & { check_run_id: string };
    'task.refused': OnClaim & { attempt: number; reason: string };
    /** Its checks passed, but its worker was asked to mend or explain something, at no cost. */
    'task.questioned': OnClaim & { code: string; reason: string };
    'task.completed': Result & {
      /** The work had been held, so its worker's part ended with `task.in_review`. */
      reviewed?: true | undefined;
    };
    /** The worker is done with the task, which now waits for a verdict on its submission. */
    'task.in_review': Result & { reason: string; reviewers: ReviewerKind[] };
    'task.run_failed': OnClaim & {
      cause: FailureCause;
      run: number;
      reason: string;
      usage?: Usage | undefined;
    };
    'task.escalated': { decision_id: string };
    'task.handed_back': OnClaim & { reason: string };
    'task.blocked': { claim_id: string | null; problem: TaskProblem };
    'task.requeued': { from: TaskStatus; note: string | null; landed_commit?: string | undefined };
    'task.abandoned': { reason: string };
    /** `along_with` is the ancestor whose cancellation took this subtask too. */
    'task.cancelled': { reason: string | null; along_with?: string | undefined };
    /** A later import brought another status for a task that nobody had worked on here. */
    'task.status_imported': { from: string; to: string };
    'task.landed': { commit: string };
    /** Its branch no longer has the work. */
    'task.unlanded': { reason: string };
  }
}
