import { BANDS } from '../../../../src/features/assessments/scoring.ts';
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

const BAND_TONES = [
  [BANDS.MAINTAIN, 'green'],
  [BANDS.ENHANCE, 'blue'],
  [BANDS.REFACTOR, 'amber'],
] as const;

export function toneOfScore(score: number): Tone {
  return BAND_TONES.find(([{ floor }]) => score * 100 >= floor)?.[1] ?? 'red';
}
