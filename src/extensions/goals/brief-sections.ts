import type { Context } from '../../engine/context.ts';
import type { BriefSection, BriefSubject } from '../../engine/feature.ts';
import type { Lookup, Reader } from '../../store/sql.ts';
import { findGoal, selectGoal } from './records.ts';

export function goalLookups(_ctx: Context, { task }: BriefSubject): Lookup[] {
  return task?.plan_id ? [selectGoal.lookup({ planId: task.plan_id })] : [];
}

/** The person's own words, against which a worker can settle what its task leaves open. */
export async function goalSections(
  _ctx: Context,
  { task }: BriefSubject,
  reader: Reader,
): Promise<BriefSection[]> {
  const goal = task?.plan_id ? await findGoal(reader, task.plan_id) : undefined;
  if (!goal) return [];
  const title = 'The goal, of which this task is one part';
  return [
    {
      topic: 'specs',
      title,
      body: goal.text,
      source: `baton plan show ${goal.plan_id}`,
    },
  ];
}
