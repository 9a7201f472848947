import { allowsCredentials } from '../../core/tasks/api.ts';
import type { Context } from '../../engine/context.ts';
import { listSome } from '../../kernel/text.ts';
import { isOwnFile } from '../../repo/own-files.ts';
import { fromJson } from '../../store/json.ts';
import type { Delivery } from './deliveries.ts';
import { heldWorkBeneath } from './held-work.ts';
import type { Difference } from './merging.ts';

/** Why the work may land only with `--force`, worded to follow the task's id. */
export async function findObjection(
  ctx: Context,
  delivery: Delivery,
  tip: string,
  difference: Difference,
): Promise<string | undefined> {
  const objection = objectionTo(delivery, difference);
  if (objection) return objection;
  const held = await heldWorkBeneath(ctx, delivery, tip);
  return held && `was done on top of the work of ${held}, which is not approved`;
}

function objectionTo(
  { task, claim }: Delivery,
  { paths, credentials }: Difference,
): string | undefined {
  if (claim?.shared_checkout === 1 && !paths.every(isOwnFile)) {
    return 'was done in a checkout shared with other tasks, so their changes are mixed with it';
  }
  const entangled = fromJson(claim?.work ?? null)?.entangled ?? [];
  if (entangled.length > 0) {
    return `lacks its changes to ${listSome(entangled)}, which had uncommitted edits before it began`;
  }
  // A submission has been judged by its added lines. Only work from before there were any has not.
  const isJudged = task.submission_id !== null || allowsCredentials(task);
  if (credentials.length === 0 || isJudged) return undefined;
  return `adds what looks like credentials: ${listSome(credentials)}`;
}
