import { isoTime } from '../../../kernel/clock.ts';
import { groupBy } from '../../../kernel/collections.ts';
import { numberedId } from '../../../kernel/ids.ts';
import {
  blocks,
  bullets,
  inlineCode,
  inlineText,
  markdownTable,
} from '../../../kernel/markdown.ts';
import { plural } from '../../../kernel/text.ts';
import { fromJson } from '../../../store/json.ts';
import { debtOf, type MergedFinding, mergeFindings, phasesOf } from '../findings.ts';
import { type Assessment, describeMissing, resultsOf } from '../records.ts';
import { BANDS, type Finished, sectionsOf, sectionTitle } from '../scoring.ts';
import type { DocumentName } from './files.ts';
import { areasOf, describeFinding, names, placesOf, under } from './prose.ts';
import { renderReport, renderVerdict } from './report.ts';

const TARGET = BANDS.MAINTAIN.floor / 100;

/** Every finding in them is an assessor's, in its own words. Baton only orders and counts. */
export function renderDocuments(
  assessment: Assessment,
  project: string,
): Record<DocumentName, string> {
  const results = resultsOf(assessment);
  const { commit } = fromJson(assessment.facts);
  const missing = describeMissing(assessment);
  const begun = `${assessment.id}, begun on ${isoTime(assessment.started_at).slice(0, 10)}`;
  const page = (title: string, body: string) =>
    blocks(
      `# ${title}: ${inlineText(project)}`,
      `From ${begun}${commit ? ` at commit ${inlineCode(commit.slice(0, 12))}` : ''}.`,
      missing && `**Partial.** There is no result from ${inlineText(missing)}.`,
      body,
    );
  return {
    assessment: page('Assessment', renderReport(assessment)),
    gapAnalysis: page('Gap analysis', renderGaps(results)),
    techDebt: page('Technical debt', renderDebt(results)),
    enhancementPlan: page('Enhancement plan', renderPlan(assessment, results)),
  };
}

function renderGaps(results: readonly Finished[]): string {
  const sections = sectionsOf(results).sort((a, b) => a.score - b.score);
  const rows = sections.map(({ section, score }) => [
    inlineText(sectionTitle(section)),
    String(score),
    score < TARGET ? String(Number((TARGET - score).toFixed(2))) : 'none',
  ]);
  const ordered = sections.flatMap((section) => section.results);
  const weaknesses = mergeFindings(ordered, 'issues', 'weaknesses');
  const recommendations = mergeFindings(ordered, 'recommendations');
  return blocks(
    `The target for each area is ${TARGET}, the score from which code needs only maintenance. The ` +
      'widest gap comes first, and a finding that several areas share stands under the first.',
    markdownTable(['Area', 'Score', `Gap to ${TARGET}`], rows),
    ...sections.map(({ section }) =>
      under(
        `## ${inlineText(sectionTitle(section))}`,
        blocks(
          under('### Current state', findingsFirstMadeIn(section, weaknesses)),
          under('### To reach the target', findingsFirstMadeIn(section, recommendations)),
        ),
      ),
    ),
  );
}

function findingsFirstMadeIn(section: string, findings: readonly MergedFinding[]): string {
  const own = findings.filter(({ sections }) => sections[0] === section);
  return bullets(
    own.map((finding) => {
      const others = finding.sections.slice(1).map(sectionTitle);
      return describeFinding(finding, others.length > 0 && `also in ${names(others)}`);
    }),
  );
}

function renderDebt(results: readonly Finished[]): string {
  const debt = debtOf(results);
  if (debt.length === 0) return 'No assessor reported a weakness.';
  const counts = [...groupBy(debt, ({ priority }) => priority)].map(
    ([priority, items]) => `${items.length} ${priority}`,
  );
  const rows = debt.map((item, index) => [
    numberedId('TD', index + 1),
    item.isRated ? item.priority : `${item.priority} †`,
    inlineText(item.text),
    placesOf(item),
    areasOf(item),
    names(item.agents),
  ]);
  return blocks(
    `${plural(debt.length, 'item')}: ${counts.join(', ')}.`,
    markdownTable(['ID', 'Priority', 'Item', 'Where', 'Area', 'Raised by'], rows),
    debt.some(({ isRated }) => !isRated) &&
      '† No assessor rated it, so its priority follows the lowest score of those who raised it: ' +
        'high under 6, medium under 8, and otherwise low. Being raised more than once lifts low ' +
        'and medium by a step.',
  );
}

function renderPlan(assessment: Assessment, results: readonly Finished[]): string {
  const phases = phasesOf(results).map(({ title, steps }) => {
    const lines = steps.map((step, index) => {
      const finding = { ...step, text: step.action, isRated: false };
      return `${index + 1}. ${describeFinding(finding, names(step.agents))}`;
    });
    return under(`## ${title}`, lines.join('\n'));
  });
  const efforts = results.map(({ agent, effort }) => [
    inlineText(agent),
    effort === null ? 'not given' : inlineText(effort),
  ]);
  const risks = mergeFindings(results, 'risks').map((risk) =>
    describeFinding(risk, names(risk.agents)),
  );
  return blocks(
    renderVerdict(assessment),
    phases.length > 0
      ? 'On approval, each step becomes a task with the priority of its phase.'
      : 'No assessor recommended any work.',
    ...phases,
    under('## Effort', markdownTable(['Assessor', 'Estimate for its steps'], efforts)),
    under('## Risks', bullets(risks) || 'No assessor named a risk.'),
  );
}
