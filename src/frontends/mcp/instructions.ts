const LOCAL = {
  renewal: 'Your claim renews itself.',
  files: "If you work in another git worktree than this server's, pass it as worktree.",
};

const REMOTE = {
  renewal:
    'Pass your worker_id in every call; each such call renews your claim, which lapses at lease_expires_at.',
  files:
    'Baton cannot see your files: push your work, and pass its commit id to complete_task as commit, or it counts only as reported.',
};

export function workLoop(isRemote: boolean): string {
  const { renewal, files } = isRemote ? REMOTE : LOCAL;
  return `1. dequeue_task with a worker_id of your choice. Read the brief in the reply: it has the task, its checks, and any code to merge first. If task_id is null, read reason; pass wait_seconds while remaining is above 0.
2. Do that task only, inside its scope. ${renewal} Use log_progress for what a successor would need.
3. complete_task, with notes for whoever follows and spawned_tasks for new work that you found. Baton runs the project's checks itself; only if the brief lists none, test the work and report it in verification.
   - VERIFICATION_FAILED: read the output, fix the cause, and call again. You have three attempts.
   - status "verifying": repeat the same call to get the verdict.
   - CLAIM_LOST: stop; the task is another's now.
4. Go back to 1.

If you cannot finish: complete_task with status "failed" and an error; update_task_status "blocked" if something is missing, or "queued" to hand the task back; create_escalation if a person must decide.
Baton writes your session's log from these calls. Do not edit .agents/HANDOFF.md; Baton generates it.
${files}`;
}

/** Some clients hide tool schemas until the model searches for them, but all show it this. */
export function instructions(isRemote: boolean): string {
  return `Baton is this repository's shared task queue. Other agents use it too.

The work loop:
${workLoop(isRemote)}

Asked to plan: read the code, then enqueue_task for each small piece, with a description that a stranger could work from, a scope of file globs, and only the dependencies whose code it needs.`;
}
