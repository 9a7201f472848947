import { groupBy, sum } from '../../kernel/collections.ts';
import type { AssessorResult, Recommendation } from '../../store/schema/assessments.ts';
import { ROLES, roleOf, type WeightedAssessor } from './roles.ts';

export type Finished = WeightedAssessor & AssessorResult;

interface Band {
  /** The lowest score in it, in hundredths. */
  floor: number;
  title: string;
  meaning: string;
  nextPhase: string;
}

export const BANDS: Record<Recommendation, Band> = {
  MAINTAIN: {
    floor: 800,
    title: 'Maintain',
    meaning: 'The code is healthy, and needs only minor fixes.',
    nextPhase: 'maintenance',
  },
  ENHANCE: {
    floor: 600,
    title: 'Enhance',
    meaning: 'The foundation is good, and needs targeted improvements.',
    nextPhase: 'planning',
  },
  REFACTOR: {
    floor: 400,
    title: 'Refactor',
    meaning: 'The structure has faults that need significant rework.',
    nextPhase: 'planning',
  },
  REWRITE: {
    floor: 0,
    title: 'Rewrite',
    meaning: 'The faults are fundamental, and a fresh start is cheaper.',
    nextPhase: 'architecture',
  },
};

/** In whole numbers throughout: in floating point, six scores of 8 can average 7.999…. */
function bandOf(results: readonly Finished[]): Recommendation {
  const reaches = (band: Recommendation) =>
    sum(results.map(({ score, weight }) => (score - BANDS[band].floor) * weight)) >= 0;
  return (['MAINTAIN', 'ENHANCE', 'REFACTOR'] as const).find(reaches) ?? 'REWRITE';
}

/** The weighted mean to two decimals, never rounded up into a band that it did not reach. */
function meanScore(results: readonly Finished[]): number {
  const points = sum(results.map(({ score, weight }) => score * weight));
  const exact = points / sum(results.map(({ weight }) => weight));
  const rounded = Math.round(exact);
  const isOverEdge = rounded > exact && Object.values(BANDS).some(({ floor }) => floor === rounded);
  return (isOverEdge ? rounded - 1 : rounded) / 100;
}

export interface AssessmentScore {
  score: number;
  recommendation: Recommendation;
  rationale: string;
}

export function judge(results: readonly Finished[]): AssessmentScore | undefined {
  if (results.length === 0) return undefined;
  const score = meanScore(results);
  const recommendation = bandOf(results);
  const alarm = results.find((result) => isSecurity(result) && result.score < BANDS.REFACTOR.floor);
  if (recommendation !== 'MAINTAIN' || !alarm) {
    return { score, recommendation, rationale: BANDS[recommendation].meaning };
  }
  const rationale = `The score alone would mean Maintain, but security is at ${alarm.score / 100}, which is under 4.`;
  return { score, recommendation: 'ENHANCE', rationale };
}

function isSecurity({ agent, section }: Finished): boolean {
  return roleOf(agent) === ROLES.security || section === ROLES.security.section;
}

export function sectionsOf(results: readonly Finished[]) {
  return [...groupBy(results, ({ section }) => section)].map(([section, members]) => ({
    section,
    score: meanScore(members),
    results: members,
  }));
}

const SECTION_TITLES = new Map([
  ['quality', 'Testing and quality'],
  ['devops', 'DevOps'],
  ['ai_ml', 'AI and ML'],
]);

export function sectionTitle(section: string): string {
  const words = section.replaceAll('_', ' ');
  return SECTION_TITLES.get(section) ?? words.charAt(0).toUpperCase() + words.slice(1);
}
