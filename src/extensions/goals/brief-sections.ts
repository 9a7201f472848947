import type { Context } from '../../engine/context.ts';
import type { BriefSection, BriefSubject } from '../../engine/feature.ts';
import { findGoal } from './records.ts';

/** The person's own words, against which a worker can settle what its task leaves open. */
export async function goalSections(ctx: Context, { task }: BriefSubject): Promise<BriefSection[]> {
  const goal = task?.plan_id ? await findGoal(ctx.store, task.plan_id) : undefined;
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
