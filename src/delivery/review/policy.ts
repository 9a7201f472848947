import { MINUTE } from '../../kernel/clock.ts';
import { sum } from '../../kernel/collections.ts';
import type { Settings } from '../../kernel/settings/index.ts';
import type { Evidence } from '../../store/schema/queue.ts';
import { REVIEWER_KINDS, type ReviewerKind, type VerdictRow } from '../../store/schema/reviews.ts';
import type { Proof } from '../../store/schema/submissions.ts';

/** After this many requests for changes by agents in a row, a person decides. */
export const MOST_ROUNDS = 3;

/** After this many launches of a reviewer that gave no verdict on one submission, a person decides. */
export const MOST_FAILURES = 3;

/** A review that no agent has taken for this long is put before a person as well. */
export const WAIT_FOR_AGENT = 10 * MINUTE;

/** Whom the settings ask for, in the order in which they review. */
export function reviewersFor(
  { review, proof }: Pick<Settings, 'review' | 'proof'>,
  isFlagged: boolean,
): ReviewerKind[] {
  const holdsFlagged = isFlagged && proof.mode === 'enforce';
  return REVIEWER_KINDS.filter(
    (kind) => review[kind] === 'always' || (review[kind] === 'flagged' && holdsFlagged),
  );
}

type Judged = Pick<VerdictRow, 'verdict' | 'reviewer_kind'>;

/** How often agents have asked for changes since the last approval, or the last word of a person. */
export function roundsWithoutAgreement(verdicts: readonly Judged[]): number {
  const isSettling = ({ verdict, reviewer_kind }: Judged) =>
    verdict === 'approve' || reviewer_kind === 'person';
  return verdicts.length - 1 - verdicts.findLastIndex(isSettling);
}

export interface RiskFacts {
  proof: Proof | null;
  evidence: Evidence | null;
  /** The verdicts on this submission. */
  verdicts: readonly Judged[];
  files: number;
}

/** A number to sort by. Each kind of doubt outweighs any amount of the kinds that follow it. */
export function riskOf({ proof, evidence, verdicts, files }: RiskFacts): number {
  return sum([
    proof?.old_tests === 'fail' ? 8000 : 0,
    verdicts.some(({ verdict }) => verdict === 'revise') ? 4000 : 0,
    Math.min(proof?.flags.length ?? 0, 15) * 200,
    evidence === 'verified' ? 0 : 100,
    Math.min(files, 99),
  ]);
}
