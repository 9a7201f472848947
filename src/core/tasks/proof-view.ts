import * as z from 'zod';
import { clip } from '../../kernel/text.ts';
import { fromJson } from '../../store/json.ts';
import {
  NEW_TEST_OUTCOMES,
  OLD_TEST_OUTCOMES,
  type Proof,
  type SubmissionRow,
} from '../../store/schema/submissions.ts';

/** What fits into a tool's result beside the rest of a task. */
const TIGHT = { flags: 6, explanation: 600 };

export const proofView = z.object({
  old_tests: z.enum(OLD_TEST_OUTCOMES).describe("How the base's tests did on the new code."),
  new_tests: z.enum(NEW_TEST_OUTCOMES).describe('Whether some test fails without the change.'),
  flags: z.array(
    z.object({
      code: z.string(),
      message: z.string(),
      path: z.string().nullable(),
      line: z.number().nullable(),
      side: z.literal('old').optional().describe('Present if the line is in the file as it was.'),
    }),
  ),
  more_flags: z.number().optional().describe('How many flags were left out for want of room.'),
  explanation: z.string().nullable().describe("The worker's answer to the flags."),
});
export type ProofView = z.output<typeof proofView>;

/** Null if proof is off, or has not judged this submission. */
export function viewProof(
  submission: SubmissionRow | undefined,
  isTight = false,
): ProofView | null {
  const proof = fromJson(submission?.proof ?? null);
  if (!submission || !proof) return null;
  const { explanation } = submission;
  if (!isTight) return { ...proof, explanation };
  return {
    ...proof,
    flags: proof.flags.slice(0, TIGHT.flags),
    ...(proof.flags.length > TIGHT.flags && { more_flags: proof.flags.length - TIGHT.flags }),
    explanation: explanation && clip(explanation, TIGHT.explanation),
  };
}

export const proofLevel = z
  .enum(['proven', 'no_flags', 'flagged'])
  .nullable()
  .describe(
    'Proven: no flags, and a test fails without the change. Null if proof has not judged it.',
  );
export type ProofLevel = z.output<typeof proofLevel>;

/** Proof in one word, for lists and counts. */
export function levelOf(proof: Pick<Proof, 'new_tests' | 'flags'> | null): ProofLevel {
  if (!proof) return null;
  if (proof.flags.length > 0) return 'flagged';
  return proof.new_tests === 'fail_first' ? 'proven' : 'no_flags';
}
