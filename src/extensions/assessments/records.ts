import type { Tx } from '../../engine/context.ts';
import { missing, refused } from '../../kernel/errors.ts';
import { numberedId } from '../../kernel/ids.ts';
import { fromJson } from '../../store/json.ts';
import type {
  AssessmentRow,
  AssessorRow,
  AssessorStatus,
  Recommendation,
} from '../../store/schema/assessments.ts';
import type { Reader } from '../../store/sql.ts';
import { findByAgent } from './roles.ts';
import type { Finished } from './scoring.ts';

interface OnAssessment {
  assessment_id: string;
}

declare module '../../engine/events.ts' {
  interface EventData {
    'assessment.started': OnAssessment & { agents: string[] };
    'assessment.progressed': OnAssessment & { agent: string; status: AssessorStatus };
    /** No assessor is awaited any more. A late result concludes it again. */
    'assessment.concluded': OnAssessment & { recommendation: Recommendation | null };
    /** Nothing is chosen if the recommendation was rejected. */
    'assessment.decided': OnAssessment & { chosen: Recommendation | null; tasks: number };
  }
}

export const ASSESSMENT_PREFIX = 'ASSESS';

export interface Assessment extends AssessmentRow {
  assessors: AssessorRow[];
}

/** Whether it still takes results, as it does until a person decides or another replaces it. */
export function isOpen({ status }: AssessmentRow): boolean {
  return status === 'in_progress' || status === 'inconclusive' || status === 'awaiting_approval';
}

export function isAwaited({ status }: AssessorRow): boolean {
  return status === 'pending' || status === 'in_progress';
}

export function resultsOf({ assessors }: Assessment): Finished[] {
  return assessors.flatMap(({ agent, weight, result }) =>
    result === null ? [] : { agent, weight, ...fromJson(result) },
  );
}

/** The assessors without a result, each with the reason. */
export function missingFrom({ assessors }: Assessment) {
  return assessors
    .filter(({ result }) => result === null)
    .map(({ agent, status, reason }) => ({ agent, status, reason }));
}

export function describeMissing(assessment: Assessment): string {
  const absent = missingFrom(assessment);
  return absent.map(({ agent, status }) => `${agent} (${status.replace('_', ' ')})`).join(', ');
}

/** All assessments, the latest first, for the caller to narrow. */
export function assessmentsIn(reader: Reader) {
  return reader.db.selectFrom('assessments').selectAll().orderBy('seq', 'desc');
}

export async function withAssessors(reader: Reader, row: AssessmentRow): Promise<Assessment> {
  const assessors = await reader.db
    .selectFrom('assessors')
    .selectAll()
    .where('assessment_id', '=', row.id)
    .orderBy('position')
    .execute();
  return { ...row, assessors };
}

/** Finds an assessment by its id or its number. With neither, the latest. */
export async function findAssessment(reader: Reader, given?: string | null) {
  const number = /^(?:assess-?)?(\d{1,9})$/i.exec(given ?? '')?.[1];
  const id = number === undefined ? given : numberedId(ASSESSMENT_PREFIX, Number(number));
  const query = id ? assessmentsIn(reader).where('id', '=', id) : assessmentsIn(reader).limit(1);
  const row = await query.executeTakeFirst();
  return row && withAssessors(reader, row);
}

export async function requireAssessment(reader: Reader, given?: string | null) {
  const assessment = await findAssessment(reader, given);
  if (assessment) return assessment;
  const message = given
    ? `assessment_id: there is no assessment "${given}". See \`baton assess list\`.`
    : 'There is no assessment. Start one with start_parallel_assessment or `baton assess`.';
  throw missing('ASSESSMENT_NOT_FOUND', message, { field: 'assessment_id' });
}

export async function requireOpenAssessment(reader: Reader, given?: string | null) {
  const assessment = await requireAssessment(reader, given);
  if (isOpen(assessment)) return assessment;
  const message = `${assessment.id} is ${assessment.status}, and takes no more results. Start another.`;
  throw refused('ASSESSMENT_CLOSED', message, { assessment_id: assessment.id });
}

export function requireAssessor({ id, assessors }: Assessment, agent: string): AssessorRow {
  const assessor = findByAgent(assessors, agent);
  if (assessor) return assessor;
  const agents = assessors.map((other) => other.agent);
  const message = `agent: "${agent}" is not an assessor of ${id}. Give one of: ${agents.join(', ')}.`;
  throw missing('ASSESSOR_NOT_FOUND', message, { field: 'agent', agents });
}

export async function patchAssessment(tx: Tx, id: string, changes: Partial<AssessmentRow>) {
  await tx.db.updateTable('assessments').set(changes).where('id', '=', id).execute();
}

export async function patchAssessor(tx: Tx, assessor: AssessorRow, changes: Partial<AssessorRow>) {
  await tx.db
    .updateTable('assessors')
    .set(changes)
    .where('assessment_id', '=', assessor.assessment_id)
    .where('position', '=', assessor.position)
    .execute();
}
