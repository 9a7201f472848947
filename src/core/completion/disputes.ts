import type { CheckResult } from '../../store/schema/queue.ts';
import type { Reader } from '../../store/sql.ts';
import { failingTestsIn } from '../checks/api.ts';
import { acceptanceTestsOf } from '../tasks/api.ts';
import type { Offer } from './acceptance.ts';

/**
 * Whether the checks failed on a visible acceptance test, and the worker has explained why. The test
 * may be wrong, and no worker can change it, so further attempts would be spent in vain.
 */
export async function disputesAcceptanceTest(
  reader: Reader,
  { claim, report }: Offer,
  results: readonly CheckResult[],
): Promise<boolean> {
  if (!report.explanation) return false;
  const failures = results.filter(({ passed }) => !passed);
  return (await acceptanceTestsOf(reader, claim.task_id)).some(
    (test) =>
      !test.hidden &&
      (failingTestsIn(failures, test).length > 0 ||
        failures.some(({ output }) => output.includes(test.path))),
  );
}
