import type { Result } from '../api/client.ts';
import { countOf } from '../format.ts';
import { Badge, type Look, LookBadge } from './badge.tsx';

export type Proof = NonNullable<Result<'get_review'>['proof']>;

const OLD_TESTS: Record<Proof['old_tests'], Look> = {
  untouched: { label: 'Old tests untouched', tone: 'green', icon: 'check' },
  pass: {
    label: 'Old tests pass',
    tone: 'green',
    icon: 'check',
    meaning: 'The tests as they were before the change pass on the new code.',
  },
  fail: {
    label: 'Old tests fail',
    tone: 'red',
    icon: 'failed',
    meaning: 'The tests as they were before the change fail on the new code.',
  },
  unknown: { label: 'Old tests unknown', tone: 'neutral', icon: 'question' },
};

const NEW_TESTS: Record<Proof['new_tests'], Look> = {
  fail_first: {
    label: 'New tests fail first',
    tone: 'green',
    icon: 'check',
    meaning: 'They fail without the change, and pass with it.',
  },
  pass_before: {
    label: 'New tests passed before',
    tone: 'amber',
    icon: 'failed',
    meaning: 'They pass without the change too.',
  },
  none: { label: 'No new tests', tone: 'neutral', icon: 'blocked' },
  unknown: { label: 'New tests unknown', tone: 'neutral', icon: 'question' },
};

export const PROVEN: Look = {
  label: 'Proven',
  tone: 'green',
  icon: 'check',
  meaning: 'Proof raised no flag, and a test fails without the change.',
};

export function ProofBadges({ proof }: { proof: Proof | null }) {
  return (
    proof && (
      <>
        <LookBadge look={OLD_TESTS[proof.old_tests]} />
        <LookBadge look={NEW_TESTS[proof.new_tests]} />
      </>
    )
  );
}

export function FlagsBadge({ count = 0 }: { count: number | undefined }) {
  return (
    count > 0 && (
      <Badge tone="orange" icon="gate" meaning="Reasons to doubt what the checks say.">
        {countOf(count, 'flag')}
      </Badge>
    )
  );
}

/** A flag's message has what it quotes between backticks. It is no Markdown, so the rest is left be. */
export function FlagMessage({ children }: { children: string }) {
  return children
    .split(/`([^`]+)`/)
    .map((part, index) => (index % 2 ? <code key={index}>{part}</code> : part));
}
