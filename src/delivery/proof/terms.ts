import { NON_CODING_TYPES } from '../../core/completion/api.ts';
import { findSubmission, type Held } from '../../core/tasks/api.ts';
import type { Context } from '../../engine/context.ts';
import type { Settings } from '../../kernel/settings/index.ts';
import { fromJson } from '../../store/json.ts';
import type { TaskKind } from '../../store/schema/queue.ts';
import type { AcceptanceTestRow, Proof } from '../../store/schema/submissions.ts';
import { acceptanceTestsFor, originalOf, type Repair, repairOf } from '../landing/api.ts';

/** What proof asks of one claim on a task. A repair has the terms of the task whose work it lands. */
export interface Terms {
  mode: Settings['proof']['mode'];
  kind: TaskKind | null;
  needsChange: boolean;
  needsNewTest: boolean;
  /** The task's title and description. */
  request: string;
  /** The task is to rename or move code, so the old tests have to follow it. */
  mayRename: boolean;
  scope: string[];
  acceptance: AcceptanceTestRow[];
  /** The work was done first, and claimed only in order to be checked. */
  isUnclaimed: boolean;
  repair: Repair | undefined;
  /** For a repair: what was found about the work that it is to land. */
  originalProof: Proof | null;
}

const ASKS_TO_RENAME = /\b(?:renam|mov(?:e|ing)\b|split|extract|relocat|reorgani[sz]|restructur)/i;

export function runsProbes({ mode }: Terms): boolean {
  return mode === 'report' || mode === 'enforce';
}

export async function termsOf(ctx: Context, { task, claim }: Held): Promise<Terms> {
  const { mode, new_tests } = (await ctx.settings()).proof;
  const repair = repairOf(task);
  const original = await originalOf(ctx.store, task);
  const repaired = repair && (await findSubmission(ctx.store, original.submission_id));
  const isCoding = !NON_CODING_TYPES.includes(task.type);
  const kind = original.kind ?? (new_tests === 'always' && isCoding ? 'feature' : null);
  const request = `${original.title}\n${original.description}`;
  const isAboutBehaviour = original.kind === 'feature' || original.kind === 'fix';
  return {
    mode,
    kind: original.kind,
    needsChange: isCoding && !repair,
    needsNewTest: (kind === 'feature' || kind === 'fix') && !repair,
    request,
    mayRename: !isAboutBehaviour && ASKS_TO_RENAME.test(request),
    scope: fromJson(original.scope),
    acceptance: (await acceptanceTestsFor(ctx.preflight, task)).binding,
    isUnclaimed: fromJson(claim.baseline)?.isAfterWork === true && isCoding,
    repair,
    originalProof: fromJson(repaired?.proof ?? null),
  };
}
