import { clip, oneLine } from '../../kernel/text.ts';
import { fromJson } from '../../store/json.ts';
import type { Reader } from '../../store/sql.ts';
import { openDecisions } from '../inbox/api.ts';
import { priorityAt } from '../tasks/api.ts';

const brief = (text: string) => clip(oneLine(text), 120);

/** What a person should settle before approving the gate, or else knowingly override. */
export async function obstaclesTo(reader: Reader, gate: string): Promise<string[]> {
  return [
    ...(await openEscalations(reader)),
    ...(await criticalBlockers(reader)),
    ...(await unapprovedSubGates(reader, gate)),
  ];
}

async function openEscalations(reader: Reader): Promise<string[]> {
  return (await openDecisions(reader))
    .filter(
      ({ kind, level, severity }) =>
        kind === 'escalation' && (level !== 'L1' || severity === 'critical'),
    )
    .map(({ id, level, summary }) => `${id} is an open ${level} escalation: ${brief(summary)}`);
}

async function criticalBlockers(reader: Reader): Promise<string[]> {
  const blocked = await reader.db
    .selectFrom('tasks')
    .select(['id', 'priority', 'problem'])
    .where('status', '=', 'blocked')
    .orderBy('seq')
    .execute();
  return blocked.flatMap((task) => {
    const problem = fromJson(task.problem);
    const isCritical = (problem?.severity ?? priorityAt(task.priority)) === 'critical';
    return isCritical ? `${task.id} has a critical blocker: ${brief(problem?.message ?? '')}` : [];
  });
}

async function unapprovedSubGates(reader: Reader, gate: string): Promise<string[]> {
  const requested = await reader.db
    .selectFrom('gates')
    .select(['name', 'status'])
    .orderBy('name')
    .execute();
  return requested
    .filter(({ name, status }) => name.startsWith(`${gate}.`) && status !== 'approved')
    .map(
      ({ name, status }) => `its sub-gate ${name} is not approved (${status.replace('_', ' ')})`,
    );
}
