import { levelOf, type ProofLevel } from '../../core/tasks/api.ts';
import { groupBy } from '../../kernel/collections.ts';
import { fromJson } from '../../store/json.ts';
import type { Reader } from '../../store/sql.ts';

export interface ClaimProof {
  claimId: string;
  sessionId: string;
  planId: string | null;
  /** Of the claim's last submission, if the claim ended with it. */
  level: ProofLevel;
  /** Any of its submissions was flagged, even one that the worker then mended. */
  wasFlagged: boolean;
}

/** What proof found in the work of each claim that it has judged: in one session, or in all. */
export async function proofByClaim(reader: Reader, sessionId?: string): Promise<ClaimProof[]> {
  const judged = reader.db
    .selectFrom('claims')
    .innerJoin('submissions', (join) =>
      join
        .onRef('submissions.task_id', '=', 'claims.task_id')
        .onRef('submissions.claim_id', '=', 'claims.id'),
    )
    .innerJoin('tasks', 'tasks.id', 'claims.task_id')
    .select(['claims.id', 'claims.session_id', 'claims.state', 'tasks.plan_id', 'proof'])
    .where('proof', 'is not', null)
    .orderBy('submissions.created_at', 'desc');
  const rows = await (sessionId
    ? judged.where('claims.session_id', '=', sessionId)
    : judged
  ).execute();
  return [...groupBy(rows, ({ id }) => id).values()].flatMap((submissions) => {
    const levels = submissions.map(({ proof }) => levelOf(fromJson(proof)));
    return submissions.slice(0, 1).map(({ id, session_id, state, plan_id }) => ({
      claimId: id,
      sessionId: session_id,
      planId: plan_id,
      level: state === 'completed' ? (levels[0] ?? null) : null,
      wasFlagged: levels.includes('flagged'),
    }));
  });
}
