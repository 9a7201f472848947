/**
 * Baton's part in one text file of the worktree. Both functions are pure, and see text without a
 * byte-order mark and with `\n` line ends; the file is saved the way that it was. One that throws
 * leaves the file alone, and its message is shown.
 */
export interface FileEdit {
  /** From the top of the worktree. */
  path: string;
  /** A few words for the report, such as `merge rules`. */
  purpose: string;
  /** The text with Baton's part in it. Given its own result, it changes nothing. */
  install(text: string | undefined): string | Promise<string>;
  /**
   * The text without Baton's part, for a file that has been edited since or was set up in another
   * clone. Without this, such a file is the user's data, and is kept.
   */
  remove?(text: string): string | Promise<string>;
}

/** A change outside the worktree's files, such as a git setting. Plan one only if it is needed. */
export interface SetupStep {
  /** What is changed, such as `.git/hooks/pre-commit`. */
  target: string;
  description: string;
  apply(): void | Promise<void>;
}

export interface SetupPlan {
  /** All of them, whether or not they are made already. */
  edits: FileEdit[];
  steps: SetupStep[];
  /** What only the user can do. */
  advice: string[];
}

/** One thing that `baton doctor` looked at. */
export type SetupFinding =
  | { subject: string; status: 'ok'; detail: string }
  | { subject: string; status: 'warning' | 'failed'; detail: string; remedy: string };
