import { isoTime } from '../../../kernel/clock.ts';
import { blocks, bullets, inlineText, markdownTable } from '../../../kernel/markdown.ts';
import { fromJson } from '../../../store/json.ts';
import { debtOf, mergeFindings } from '../findings.ts';
import { type Assessment, missingFrom, resultsOf } from '../records.ts';
import { BANDS, type Finished, judge, sectionsOf, sectionTitle } from '../scoring.ts';
import { describeFacts } from '../sizing.ts';
import { describeValue } from '../submission.ts';
import { describeFinding, names, under } from './prose.ts';

/** The body of ASSESSMENT.md. */
export function renderReport(assessment: Assessment): string {
  const results = resultsOf(assessment);
  const critical = debtOf(results).filter(({ priority }) => priority === 'critical');
  const absent = missingFrom(assessment).map(({ agent, status, reason }) =>
    `${inlineText(agent)}: ${status.replace('_', ' ')}. ${inlineText(reason ?? '')}`.trim(),
  );
  return blocks(
    under('## Recommendation', renderVerdict(assessment)),
    under('## Scores', scoreTable(results)),
    under('## Not assessed', bullets(absent)),
    under(
      '## Critical issues',
      bullets(
        critical.map((issue) => describeFinding({ ...issue, isRated: false }, names(issue.agents))),
      ),
    ),
    renderFacts(assessment),
    ...sectionsOf(results).map((section) =>
      blocks(
        `## ${inlineText(sectionTitle(section.section))}: ${section.score} out of 10`,
        renderSection(section.results),
      ),
    ),
  );
}

/** ASSESSMENT.md before any result. */
export function renderOpening(assessment: Assessment, project: string): string {
  const rows = assessment.assessors.map(({ agent, weight }) => [
    inlineText(agent),
    String(weight / 100),
  ]);
  return blocks(
    `# Assessment: ${inlineText(project)}`,
    `${assessment.id} began on ${isoTime(assessment.started_at).slice(0, 10)}. Baton writes the scores, ` +
      'findings and recommendation here once the assessors have reported. `baton assess` shows how far they are.',
    under('## Assessors', markdownTable(['Assessor', 'Weight'], rows)),
    renderFacts(assessment),
  );
}

function renderFacts(assessment: Assessment) {
  const facts = describeFacts(fromJson(assessment.facts));
  return under(
    '## The repository, as measured',
    bullets(facts.map(([label, value]) => `${label}: ${inlineText(value)}`)),
  );
}

export function renderVerdict(assessment: Assessment): string {
  const verdict = judge(resultsOf(assessment));
  if (!verdict) return 'None, as there are no results.';
  const { title } = BANDS[verdict.recommendation];
  return blocks(
    `**${title}**, with a score of ${verdict.score} out of 10. ${verdict.rationale}`,
    describeDecision(assessment, title),
  );
}

function describeDecision(assessment: Assessment, recommended: string): string {
  const { status, chosen, decided_at, decided_by, decision_id } = assessment;
  if (status === 'in_progress') return 'This is provisional: assessors are still at work.';
  if (status === 'superseded') return 'A later assessment replaced this one before any decision.';
  if (decided_at === null) return `It waits for a person's decision (${decision_id}).`;
  const by = `by ${inlineText(decided_by ?? '')} on ${isoTime(decided_at).slice(0, 10)}`;
  if (chosen === null) return `Rejected ${by}.`;
  const { title, nextPhase } = BANDS[chosen];
  const choice = title === recommended ? 'Approved' : `${title} was chosen instead`;
  return `${choice} ${by}. The next phase is ${nextPhase}.`;
}

function scoreTable(results: readonly Finished[]): string {
  const rows = results.map(({ section, agent, score, weight }) => [
    inlineText(sectionTitle(section)),
    inlineText(agent),
    String(score / 100),
    String(weight / 100),
  ]);
  return blocks(
    markdownTable(['Area', 'Assessor', 'Score', 'Weight'], rows),
    'The overall score is the weighted mean. From 8 it means Maintain, from 6 Enhance, from 4 ' +
      'Refactor, and below that Rewrite.',
  );
}

function renderSection(results: readonly Finished[]): string {
  const isShared = results.length > 1;
  const list = (...kinds: ('strengths' | 'issues' | 'weaknesses' | 'recommendations')[]) =>
    bullets(
      mergeFindings(results, ...kinds).map((finding) =>
        describeFinding(finding, names(finding.references), isShared && names(finding.agents)),
      ),
    );
  const observations = results.flatMap(({ agent, metrics, details }) =>
    [...Object.entries(metrics), ...Object.entries(details)]
      .map(([key, value]) => describeValue({ [key]: value }))
      .filter(Boolean)
      .map((text) => inlineText(isShared ? `${text} (${agent})` : text)),
  );
  const body = blocks(
    under('### Strengths', list('strengths')),
    under('### Weaknesses', list('issues', 'weaknesses')),
    under('### Recommendations', list('recommendations')),
    under('### Reported figures and details', bullets(observations)),
  );
  return body || 'The assessor gave a score and no findings.';
}
