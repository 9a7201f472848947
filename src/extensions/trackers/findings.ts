import { clip, oneLine } from '../../kernel/text.ts';

export const OUTCOMES = ['lost', 'guessed', 'skipped'] as const;
export type Outcome = (typeof OUTCOMES)[number];

/** Every way in which an import can differ from its source, with what that amounts to. */
export const FINDING_KINDS = {
  BROKEN_RECORD: ['lost', 'records that could not be read'],
  BROKEN_FIELD: ['lost', 'fields that could not be kept'],
  DANGLING_LINK: ['lost', 'links to tasks that do not exist'],
  CYCLE: ['lost', 'links that would close a cycle'],
  UNSUPPORTED_LINK: ['lost', 'links that Baton has no equivalent of'],
  DUPLICATE_ID: ['guessed', 'duplicate ids'],
  UNKNOWN_STATUS: ['guessed', 'unknown statuses'],
  UNKNOWN_PRIORITY: ['guessed', 'unknown priorities'],
  CHANGED_STATUS: ['guessed', 'statuses that changed on the way in'],
  INFERRED_LINK: ['guessed', 'links inferred from the order or the text'],
  CANCELLED_PREREQUISITE: ['guessed', 'tasks that wait for a cancelled one'],
  REPAIRED: ['guessed', 'repairs'],
  NOT_WORK: ['skipped', 'records that are not work'],
  REPEATED_RECORD: ['skipped', 'repeats of a record'],
  IDLE_LINK: ['skipped', 'links that hold nothing back'],
  COMMAND: ['skipped', 'commands, which are never imported'],
  KEPT: ['skipped', 'changes that would undo what happened in Baton'],
  ABSENT: ['skipped', 'tasks that are no longer in the source'],
} as const satisfies Record<string, readonly [Outcome, string]>;

export type FindingCode = keyof typeof FINDING_KINDS;

export interface ImportFinding {
  outcome: Outcome;
  code: FindingCode;
  /** The record, by its id or its line. */
  where: string;
  message: string;
}

/** Collects whatever an import skips, guesses or loses. */
export class ImportFindings {
  readonly all: ImportFinding[];

  constructor(earlier: readonly ImportFinding[] = []) {
    this.all = [...earlier];
  }

  add(code: FindingCode, where: string, message: string): void {
    const [outcome] = FINDING_KINDS[code];
    this.all.push({ outcome, code, where: brief(where, 200), message: brief(message, 500) });
  }

  count(outcome: Outcome): number {
    return this.all.filter((finding) => finding.outcome === outcome).length;
  }
}

function brief(text: string, length: number): string {
  return clip(oneLine(text.slice(0, 4 * length)), length);
}
