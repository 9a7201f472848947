import * as z from 'zod';
import type { DocumentName, DocumentState } from './documents/files.ts';
import { phasesOf } from './findings.ts';
import { type Assessment, describeMissing, missingFrom, resultsOf } from './records.ts';

export const qualityGate = z.object({
  passed: z.boolean(),
  items: z.array(
    z.object({
      item: z.string(),
      done: z.boolean(),
      lacking: z.string().nullable().describe('What keeps it from being done.'),
    }),
  ),
});

/** What is lacking in the results themselves; undefined where nothing is. */
function gapsInResults(assessment: Assessment) {
  const results = resultsOf(assessment);
  const unestimated = results.filter((result) => {
    const steps = phasesOf([result]).flatMap((phase) => phase.steps);
    return result.effort === null && steps.some(({ efforts }) => efforts.length === 0);
  });
  const names = unestimated.map(({ agent }) => agent);
  const hasEstimate = phasesOf(results).length > 0 || results.some(({ effort }) => effort !== null);
  const unless = (isMet: boolean, lack: string) => (isMet ? undefined : lack);
  return {
    sections: unless(
      missingFrom(assessment).length === 0,
      `No result from ${describeMissing(assessment)}.`,
    ),
    effort: unless(
      hasEstimate && names.length === 0,
      `No estimate of effort from ${names.join(', ') || 'anybody'}.`,
    ),
    risks: unless(
      results.some(({ risks }) => risks.length > 0),
      'No assessor named a risk.',
    ),
  };
}

/** What a person should know is absent before they approve. */
export function shortcomingsOf(assessment: Assessment): string[] {
  return Object.values(gapsInResults(assessment)).filter((lack) => lack !== undefined);
}

const DOCUMENT_GAPS: Record<DocumentState['state'], string | undefined> = {
  current: undefined,
  edited: undefined,
  absent: 'is not written; run `baton assess report`',
  outdated: 'lacks the latest results; run `baton assess report`',
  kept: 'has your own text, and lacks the latest results; `baton assess report --force` replaces it',
};

/** Worked out from the results, the files and the inbox. Nobody can tick an item. */
export function checkQualityGate(
  assessment: Assessment,
  documents: Record<DocumentName, DocumentState>,
): z.output<typeof qualityGate> {
  const lacks = gapsInResults(assessment);
  const inFile = (name: DocumentName) => {
    const { path, state } = documents[name];
    return DOCUMENT_GAPS[state] && `${path} ${DOCUMENT_GAPS[state]}.`;
  };
  const unconcluded = assessment.decision_id === null ? 'There is no recommendation.' : undefined;
  const unapproved =
    assessment.status === 'awaiting_approval'
      ? `${assessment.decision_id} waits in the inbox.`
      : `The assessment is ${assessment.status.replace('_', ' ')}.`;
  const checklist = {
    'Every assessor has finished': lacks.sections,
    'ASSESSMENT.md has every score': inFile('assessment') ?? lacks.sections,
    'GAP_ANALYSIS.md has every gap': inFile('gapAnalysis'),
    'TECH_DEBT.md has every debt item': inFile('techDebt'),
    'ENHANCEMENT_PLAN.md has its phases': inFile('enhancementPlan'),
    'The recommendation is documented': unconcluded ?? inFile('assessment'),
    'A person has approved it': assessment.status === 'approved' ? undefined : unapproved,
    'Effort is estimated': lacks.effort,
    'Risks are identified': lacks.risks,
  };
  const items = Object.entries(checklist).map(([item, lacking = null]) => ({
    item,
    done: lacking === null,
    lacking,
  }));
  return { passed: items.every(({ done }) => done), items };
}
