import type { ProofView } from '../../core/tasks/api.ts';
import { NEW_TESTS, OLD_TESTS, placeOf } from '../../delivery/review/api.ts';
import { oneLine } from '../../kernel/text.ts';
import { lines, style } from './terminal.ts';

/** The flags, each with its place, and what the two probes found. */
export function proofText(proof: Omit<ProofView, 'explanation'> | null): string | null {
  if (!proof) return null;
  const flags = proof.flags.map(({ message, path, line }) => {
    const place = path === null ? '' : `${oneLine(placeOf({ path, line }))}: `;
    return `${style.yellow('!')} ${place}${oneLine(message)}`;
  });
  return lines(...flags, OLD_TESTS[proof.old_tests], NEW_TESTS[proof.new_tests]);
}
