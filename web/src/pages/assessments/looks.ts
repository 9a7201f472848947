import type { Result } from '../../api/client.ts';
import type { Look, Tone } from '../../components/badge.tsx';

type Summary = Result<'list_assessments'>['assessments'][number];

export const ASSESSMENT_LOOKS: Record<Summary['status'], Look> = {
  in_progress: { label: 'Under way', tone: 'violet', icon: 'running' },
  awaiting_approval: { label: 'Needs you', tone: 'orange', icon: 'question' },
  inconclusive: { label: 'Inconclusive', tone: 'amber', icon: 'stalled' },
  approved: { label: 'Approved', tone: 'green', icon: 'check' },
  rejected: { label: 'Rejected', tone: 'neutral', icon: 'cancelled' },
  superseded: { label: 'Superseded', tone: 'neutral', icon: 'cancelled' },
};

export const COURSE_TONES: Record<NonNullable<Summary['recommendation']>, Tone> = {
  MAINTAIN: 'green',
  ENHANCE: 'blue',
  REFACTOR: 'amber',
  REWRITE: 'red',
};

/** The colour of the course that this score alone would call for. */
export function toneOfScore(score: number): Tone {
  if (score >= 6) return score >= 8 ? COURSE_TONES.MAINTAIN : COURSE_TONES.ENHANCE;
  return score >= 4 ? COURSE_TONES.REFACTOR : COURSE_TONES.REWRITE;
}
