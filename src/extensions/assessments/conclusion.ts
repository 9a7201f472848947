import { findDecision, raiseDecision, withdrawDecision } from '../../core/inbox/api.ts';
import { isFinished } from '../../core/lifecycle.ts';
import {
  cancelTask,
  changePlan,
  createTasks,
  findTasks,
  insertPlan,
  requirePlan,
  type TaskDraft,
} from '../../core/tasks/api.ts';
import type { Tx } from '../../engine/context.ts';
import type { DomainEvent } from '../../engine/events.ts';
import { clip, plural } from '../../kernel/text.ts';
import { OWN_PATHS } from '../../repo/own-files.ts';
import {
  type AssessmentRow,
  RECOMMENDATIONS,
  type Recommendation,
} from '../../store/schema/assessments.ts';
import { debtOf, phasesOf } from './findings.ts';
import { shortcomingsOf } from './quality-gate.ts';
import {
  type Assessment,
  isAwaited,
  patchAssessment,
  requireAssessment,
  resultsOf,
} from './records.ts';
import { type AssessmentScore, BANDS, judge, sectionsOf, sectionTitle } from './scoring.ts';

const TOPIC = 'assessment_verdict';

/**
 * Updates the assessment's status and its approval request. An open request is withdrawn, so that
 * nobody approves outdated figures.
 */
export async function refreshAssessment(
  tx: Tx,
  assessment: Assessment,
  hasNews: boolean,
): Promise<void> {
  const { id } = assessment;
  const revision = assessment.revision + Number(hasNews);
  await withdrawQuestion(tx, assessment, 'The results have changed since.');
  if (assessment.assessors.some(isAwaited)) {
    if (!hasNews && assessment.status === 'in_progress') return;
    await patchAssessment(tx, id, { status: 'in_progress', revision, decision_id: null });
    return;
  }
  const verdict = judge(resultsOf(assessment));
  const decision = verdict && (await askForApproval(tx, assessment, verdict));
  const status = verdict ? 'awaiting_approval' : 'inconclusive';
  await patchAssessment(tx, id, { status, revision, decision_id: decision?.id ?? null });
  const recommendation = verdict?.recommendation ?? null;
  await tx.emit({ type: 'assessment.concluded', data: { assessment_id: id, recommendation } });
}

async function withdrawQuestion(tx: Tx, { decision_id }: Assessment, reason: string) {
  const question = decision_id === null ? undefined : await findDecision(tx, decision_id);
  if (question?.status === 'open') await withdrawDecision(tx, question, reason);
}

function askForApproval(tx: Tx, assessment: Assessment, verdict: AssessmentScore) {
  const { id, assessors } = assessment;
  const results = resultsOf(assessment);
  const band = BANDS[verdict.recommendation];
  const scores = sectionsOf(results).map(
    ({ section, score }) => `${sectionTitle(section)} ${score}`,
  );
  const critical = debtOf(results).filter(({ priority }) => priority === 'critical');
  const steps = phasesOf(results).flatMap((phase) => phase.steps);
  const details = [
    verdict.rationale,
    `Scores: ${scores.join(', ')}.`,
    ...critical.slice(0, 5).map(({ text }) => `Critical: ${clip(text, 200)}`),
    ...shortcomingsOf(assessment),
    `\`baton assess report\` brings ${OWN_PATHS.assessment} and its companions up to date.`,
  ];
  const turnout = `${results.length} of ${plural(assessors.length, 'assessor')}`;
  const others = RECOMMENDATIONS.filter((other) => other !== verdict.recommendation);
  return raiseDecision(tx, {
    kind: 'assessment',
    topic: TOPIC,
    subject: id,
    severity: critical.length > 0 ? 'high' : 'medium',
    summary: `${id} recommends ${band.title}: ${verdict.score} out of 10, from ${turnout}`,
    details: details.join('\n'),
    options: [
      {
        option: 'approve',
        description: `Move to ${band.nextPhase}, and queue the plan's ${plural(steps.length, 'task')}.`,
        recommendation: true,
      },
      { option: 'reject', description: 'Keep the documents, and queue nothing.' },
      ...others.map((other) => ({
        option: other.toLowerCase(),
        description: `${BANDS[other].title} instead: move to ${BANDS[other].nextPhase}, with the same tasks.`,
      })),
    ],
  });
}

/** Closes an assessment permanently, and ends the tasks of assessors that have not reported. */
export async function closeAssessment(
  tx: Tx,
  assessment: Assessment,
  ending: Partial<AssessmentRow>,
  reason: string,
): Promise<void> {
  const { id, assessors } = assessment;
  await withdrawQuestion(tx, assessment, reason);
  await patchAssessment(tx, id, ending);
  await tx.db
    .updateTable('assessors')
    .set({ status: 'failed', reason, deadline: null, ended_at: tx.now })
    .where('assessment_id', '=', id)
    .where('deadline', 'is not', null)
    .execute();
  const unneeded = assessors.flatMap(({ task_id, result }) => (task_id && !result ? task_id : []));
  for (const task of await findTasks(tx, unneeded)) {
    if (!isFinished(task)) await cancelTask(tx, task, reason, new Map());
  }
}

export async function applyVerdict(tx: Tx, { data }: DomainEvent<'decision.resolved'>) {
  if (data.topic !== TOPIC) return;
  const assessment = await requireAssessment(tx, data.subject);
  const named = RECOMMENDATIONS.find((name) => name === data.option?.toUpperCase());
  const recommended = judge(resultsOf(assessment))?.recommendation;
  const chosen = (data.option === 'approve' ? recommended : named) ?? null;
  const plan = chosen && (await adoptPlan(tx, assessment, chosen, data.answer));
  const ending = {
    status: chosen ? 'approved' : 'rejected',
    chosen,
    plan_id: plan?.id ?? assessment.plan_id,
    decided_at: tx.now,
    decided_by: tx.ctx.actor,
  } as const;
  await closeAssessment(tx, assessment, ending, `${assessment.id} was decided without it.`);
  const outcome = { assessment_id: assessment.id, chosen, tasks: plan?.tasks ?? 0 };
  await tx.emit({ type: 'assessment.decided', data: outcome });
}

async function adoptPlan(tx: Tx, from: Assessment, chosen: Recommendation, note: string | null) {
  const phase = BANDS[chosen].nextPhase;
  const plan = from.plan_id
    ? await changePlan(tx, await requirePlan(tx, from.plan_id), { phase })
    : await insertPlan(tx, { title: `Assessment ${from.id}`, phase });
  const drafts = phasesOf(resultsOf(from)).flatMap(({ title, steps }) =>
    steps.map((step): TaskDraft => {
      const facts = [
        `From ${from.id}, by ${step.agents.join(', ')}. See ${OWN_PATHS.enhancementPlan}.`,
        step.locations.length > 0 && `Where: ${step.locations.join(', ')}`,
        step.efforts.length > 0 && `Effort: ${step.efforts.join('; ')}`,
        note && `Said on approval: ${note}`,
      ];
      // Code that is to be replaced is worth only its critical fixes until the new design stands.
      const awaitsDesign = chosen === 'REWRITE' && step.priority !== 'critical';
      return {
        description: `${step.action}\n\n${facts.filter(Boolean).join('\n')}`,
        priority: step.priority,
        plan_id: plan.id,
        phase: title,
        labels: step.sections,
        gate_dependency: awaitsDesign ? 'G3' : undefined,
      };
    }),
  );
  if (drafts.length > 0) await createTasks(tx, drafts);
  return { id: plan.id, tasks: drafts.length };
}
