import type { Settings } from '../../kernel/settings/index.ts';
import type { CheckCommand, CheckRunRow } from '../../store/schema/queue.ts';

/**
 * Whether nobody had asked for this run yet. It was made beside other work, which may have got in
 * its way, so its pass counts and its failure says nothing.
 */
export function isAheadOfTime({ purpose }: Pick<CheckRunRow, 'purpose'>): boolean {
  return purpose === 'proof_ahead' || purpose === 'landing_ahead';
}

/** Checks that must take turns gain nothing by starting early, and would keep real work waiting. */
export function mayRunAheadOfTime(settings: Settings, checks: readonly CheckCommand[]): boolean {
  return settings.parallel_checks !== 1 && checks.every(({ exclusive }) => !exclusive);
}
