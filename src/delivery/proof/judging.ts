import type { Context } from '../../engine/context.ts';
import type { Judgement, SubmittedWork } from '../../engine/feature.ts';
import type { Proof } from '../../store/schema/submissions.ts';
import type { Examination } from './examining.ts';
import { NOTHING_CHANGED } from './flags/flag.ts';
import { acceptanceRefusal, flagsRefusal, isAboutAcceptance, unansweredFlags } from './hearing.ts';
import { termsOf } from './terms.ts';

/** Finds out what the passing checks show, and decides whether the worker or a person hears of it. */
export async function judgeSubmission(ctx: Context, work: SubmittedWork): Promise<Judgement> {
  const { task, submission } = work;
  const terms = await termsOf(ctx, work);
  const hasAcceptance = terms.acceptance.length > 0;
  if (terms.mode === 'off' && !hasAcceptance) return {};

  const flags = terms.needsChange ? [NOTHING_CHANGED] : [];
  const unchanged: Proof = { old_tests: 'untouched', new_tests: 'none', flags };
  const isEmpty =
    submission.files === '[]' && !hasAcceptance && !terms.isUnclaimed && !terms.repair;
  // The rules take a while to load, and a completion that changed nothing has no use for them.
  const { proof, output, needsPerson }: Examination = isEmpty
    ? { proof: unchanged }
    : await (await import('./examining.ts')).examine(ctx, work, terms);
  const unmet = proof.flags.filter(isAboutAcceptance);
  const isDoubted = terms.mode === 'enforce' && proof.flags.length > 0;
  if (unmet.length === 0 && !isDoubted) return terms.mode === 'off' ? {} : { proof };

  const earlier = await unansweredFlags(ctx.store, task, submission.id);
  if (unmet.length === 0) {
    const isAnswered =
      Boolean(submission.explanation) || earlier.some((flag) => !isAboutAcceptance(flag));
    if (isAnswered) return { proof };
    return { proof, refusal: { problem: flagsRefusal(work, proof, output), costsAttempt: false } };
  }

  if (needsPerson) return { proof, hold: 'Its acceptance tests could not be run.' };
  if (submission.explanation) return { proof, hold: 'Its worker disputes an acceptance test.' };
  // A worker can read a visible test, and so can go on trying. Any other failure leaves it guessing.
  const visible = terms.acceptance.filter(({ hidden }) => !hidden).map(({ path }) => path);
  const isRepeat = unmet.some(
    ({ code, path, message }) =>
      (code === 'acceptance_not_run' || !visible.includes(path ?? '')) &&
      earlier.some((flag) => flag.path === path && flag.message === message),
  );
  if (isRepeat) return { proof, hold: 'An acceptance test failed twice in the same way.' };
  const problem = acceptanceRefusal(work, unmet, output);
  return { proof: { ...proof, flags: unmet }, refusal: { problem, costsAttempt: true } };
}
