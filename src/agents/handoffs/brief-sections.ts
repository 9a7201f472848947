import type { Context } from '../../engine/context.ts';
import type { BriefSection, BriefSubject } from '../../engine/feature.ts';
import { bullets } from '../../kernel/markdown.ts';
import { clip, oneLine } from '../../kernel/text.ts';
import type { HandoffRow } from '../../store/schema/handoffs.ts';
import { compiled, type Reader } from '../../store/sql.ts';
import { agentKey } from './records.ts';

const selectAny = compiled((db, _values: object) =>
  db.selectFrom('handoffs').select('seq').limit(1),
);

const selectOnTask = compiled((db, { taskId }: { taskId: string }) =>
  db
    .selectFrom('handoffs')
    .selectAll()
    .where('task_id', '=', taskId)
    .orderBy('seq', 'desc')
    .limit(1),
);

const selectOnDependencies = compiled((db, { taskId }: { taskId: string }) =>
  db
    .selectFrom('links')
    .innerJoin('handoffs', 'handoffs.task_id', 'links.needs_id')
    .selectAll('handoffs')
    .where('links.task_id', '=', taskId)
    .orderBy('handoffs.seq', 'desc')
    .limit(2),
);

/** An agent that has handed off since has dealt with whatever was sent to it before. */
const selectWaitingFor = compiled((db, { agent }: { agent: string }) =>
  db
    .selectFrom('handoffs')
    .selectAll()
    .where('receiver', '=', agent)
    .where('seq', '>=', (outer) =>
      outer
        .selectFrom('handoffs as own')
        .select((own) => own.fn.coalesce(own.fn.max('own.seq'), own.lit(0)).as('latest'))
        .where('own.sender', '=', agent),
    )
    .orderBy('seq', 'desc')
    .limit(3),
);

export const handoffLookups = () => [selectAny.lookup({})];

export async function handoffBriefSections(ctx: Context, subject: BriefSubject, reader: Reader) {
  return Promise.all((await handoffsForBrief(ctx, subject, reader)).map(sectionOf));
}

/** The latest handoffs on the task and on what it depends on, and those addressed to its worker. */
export async function handoffsForBrief(
  ctx: Context,
  subject: BriefSubject,
  reader: Reader,
): Promise<HandoffRow[]> {
  if ((await selectAny(reader, {})).length === 0) return [];
  const taskId = subject.task?.id;
  const planId = subject.planId ?? subject.task?.plan_id;
  const found: HandoffRow[] = [];
  if (taskId !== undefined) {
    found.push(...(await selectOnTask(reader, { taskId })));
    found.push(...(await selectOnDependencies(reader, { taskId })));
  }
  for (const agent of await namesOfReader(ctx, subject)) {
    const waiting = await selectWaitingFor(reader, { agent });
    found.push(...waiting.filter(({ plan_id }) => !planId || !plan_id || plan_id === planId));
  }
  return [...new Map(found.map((row) => [row.id, row])).values()];
}

async function namesOfReader(ctx: Context, { claim, sessionId }: BriefSubject) {
  const id = sessionId ?? claim?.session_id ?? '';
  const sessions = ctx.store.db.selectFrom('sessions').select('agent_type').where('id', '=', id);
  const names = [(await sessions.executeTakeFirst())?.agent_type, claim?.worker_id];
  return new Set(names.flatMap((name) => (name ? agentKey(name) : [])));
}

async function sectionOf(handoff: HandoffRow): Promise<BriefSection> {
  const { digestOf, pointsOf } = await import('./digest.ts');
  const digest = digestOf(handoff);
  const lines = [
    `Next, for ${handoff.next_agent}: ${handoff.next_action}`,
    digest.summary !== handoff.next_action && digest.summary,
    digest.notes,
    ...pointsOf(digest),
  ];
  return {
    topic: 'notes',
    title: `Handoff ${handoff.id} from ${handoff.agent} (${handoff.status})`,
    body: bullets(lines.map((line) => line && clip(oneLine(line), 1200))),
    source: `baton handoff show ${handoff.id}`,
  };
}
