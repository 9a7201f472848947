import { PRIORITIES, type Priority, rankOf } from '../../core/tasks/api.ts';
import { groupBy, unique } from '../../kernel/collections.ts';
import type { AssessmentFinding } from '../../store/schema/assessments.ts';
import { BANDS, type Finished } from './scoring.ts';

type Kind = 'strengths' | 'weaknesses' | 'recommendations' | 'issues' | 'risks';

/** A finding with every assessor that reported it, in the wording of the first. */
export interface MergedFinding {
  text: string;
  kinds: Kind[];
  agents: string[];
  sections: string[];
  priority: Priority;
  /** False if no assessor gave a severity, so that the priority follows from the scores. */
  isRated: boolean;
  locations: string[];
  references: string[];
  efforts: string[];
  mitigations: string[];
}

const ARTICLES = new Set(['a', 'an', 'the']);
const ABSENCE = /^(there (is|are) no|lacks?( of)?|missing) /;

/**
 * Equal for two findings that differ only in case, punctuation, articles, plurals or how they say
 * "no". Anything looser would fold "no unit tests" into "no load tests", and lose one of them.
 */
function comparisonKey(text: string): string {
  const folded = text.normalize('NFKC').toLowerCase();
  const words = folded.match(/[\p{Letter}\p{Mark}\p{Number}+#<>%]+/gu) ?? [folded];
  const phrase = words.filter((word) => !ARTICLES.has(word)).join(' ');
  return phrase.replace(ABSENCE, 'no ').replace(/(?<=\p{Letter}{3})(?<!http|s)s(?= |$)/gu, '');
}

export function mergeFindings(results: readonly Finished[], ...kinds: Kind[]): MergedFinding[] {
  const mentions = kinds.flatMap((kind) =>
    results.flatMap((result) => result[kind].map((finding) => ({ kind, result, finding }))),
  );
  return [...groupBy(mentions, ({ finding }) => comparisonKey(finding.text)).values()].map(
    (same) => {
      const given = (field: keyof AssessmentFinding) =>
        unique(same.flatMap(({ finding }) => finding[field] ?? []));
      const raisers = unique(same.map(({ result }) => result));
      const rated = PRIORITIES.find((priority) => given('severity').includes(priority));
      return {
        text: given('text')[0] ?? '',
        kinds: unique(same.map(({ kind }) => kind)),
        agents: raisers.map(({ agent }) => agent),
        sections: unique(raisers.map(({ section }) => section)),
        priority: rated ?? impliedPriority(raisers),
        isRated: rated !== undefined,
        locations: given('location'),
        references: given('reference'),
        efforts: given('effort'),
        mitigations: given('mitigation'),
      };
    },
  );
}

/** Only an assessor can call something critical. */
function impliedPriority(raisers: readonly Finished[]): Priority {
  const lowest = Math.min(...raisers.map(({ score }) => score));
  const isRepeated = raisers.length > 1;
  if (lowest < BANDS.ENHANCE.floor) return 'high';
  if (lowest < BANDS.MAINTAIN.floor) return isRepeated ? 'high' : 'medium';
  return isRepeated ? 'medium' : 'low';
}

function sortByPriority(findings: readonly MergedFinding[]): MergedFinding[] {
  return findings.toSorted(
    (a, b) => rankOf(a.priority) - rankOf(b.priority) || b.agents.length - a.agents.length,
  );
}

export function debtOf(results: readonly Finished[]): MergedFinding[] {
  return sortByPriority(mergeFindings(results, 'issues', 'weaknesses'));
}

const PHASE_TITLES: Record<Priority, string> = {
  critical: 'Critical fixes',
  high: 'Pressing improvements',
  medium: 'Further improvements',
  low: 'Polish',
};

export interface Phase {
  title: string;
  steps: (MergedFinding & { action: string })[];
}

/** The plan that a person reads and the tasks that follow from approving it are both this. */
export function phasesOf(results: readonly Finished[]): Phase[] {
  const work = mergeFindings(results, 'issues', 'recommendations', 'weaknesses').filter(
    ({ kinds, priority }) => priority === 'critical' || kinds.some((kind) => kind !== 'weaknesses'),
  );
  const steps = sortByPriority(work).map((step) => ({
    ...step,
    action: step.kinds.includes('recommendations') ? step.text : `Fix: ${step.text}`,
  }));
  return [...groupBy(steps, ({ priority }) => priority)].map(([priority, members], index) => ({
    title: `Phase ${index + 1}: ${PHASE_TITLES[priority]}`,
    steps: members,
  }));
}
