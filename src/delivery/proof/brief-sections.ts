import type { Context } from '../../engine/context.ts';
import type { BriefSection, BriefSubject } from '../../engine/feature.ts';
import { fromJson } from '../../store/json.ts';
import { isAboutAcceptance, listFlags, unansweredFlags, waysOut } from './hearing.ts';
import { termsOf } from './terms.ts';

/** Tells a worker beforehand what will be asked of it, and what has been found so far. */
export async function proofSections(ctx: Context, { task, claim }: BriefSubject) {
  const { mode } = (await ctx.settings()).proof;
  if (!task || !claim || mode === 'off' || mode === 'flags') return [];
  const { needsChange, needsNewTest, repair } = await termsOf(ctx, { task, claim });
  if (!needsChange && !repair) return [];
  const { explain, giveUp } = waysOut(claim);
  const lines = [
    'Passing checks are not enough. Baton also runs the tests as they were before your change, and ' +
      'flags removed, skipped or empty tests, weakened checks, suppressed warnings, stubs and TODOs.',
    needsNewTest &&
      'Some test must fail without your change and pass with it. Add one, unless one fails already.',
    `If an existing test is wrong or has to change, ${explain.replace(' again', '')}.`,
    `If you cannot do the task, ${giveUp}. Both are respectable answers.`,
  ];
  const source = `get_task ${task.id}`;
  const sections: BriefSection[] = [
    { topic: 'checks', title: 'Proof', body: lines.filter(Boolean).join('\n'), source },
  ];

  // The task's last failure says this itself, unless another failure has taken its place.
  if (task.submission_id === null || fromJson(task.problem)?.code === 'PROOF_FLAGGED')
    return sections;
  const found = (await unansweredFlags(ctx.store, task)).filter((flag) => !isAboutAcceptance(flag));
  if (found.length === 0 || mode !== 'enforce') return sections;
  const body = `${listFlags(found)}\nWhat is still flagged next time goes to review.`;
  return [
    ...sections,
    { topic: 'failure', title: 'What proof found earlier', body, source } as const,
  ];
}
