import { brotliCompressSync, brotliDecompressSync, constants } from 'node:zlib';
import { unique } from '../../kernel/collections.ts';
import type { CheckResult } from '../../store/schema/queue.ts';
import type { Report, TestCounts, TestOutcome } from './reports/report.ts';

type TestsRun = Omit<Report, 'failures'>;

/** Room for the names of about 100,000 tests. Beyond that, only the totals are kept. */
const LONGEST_PACKED = 1_000_000;

/**
 * The tests are stored with the result, so that a reused pass has them on any machine and after its
 * log has gone. Their names are repetitive, and compress to about a tenth.
 */
export function packTests({ tests, counts, files }: TestsRun): string | undefined {
  if (!tests && !counts) return undefined;
  const params = { [constants.BROTLI_PARAM_QUALITY]: 5 };
  const json = JSON.stringify({ tests, counts, files });
  const packed = brotliCompressSync(json, { params }).toString('base64');
  return packed.length <= LONGEST_PACKED ? packed : packTests({ counts });
}

function unpack({ tests }: CheckResult): TestsRun {
  if (tests === undefined) return {};
  return JSON.parse(brotliDecompressSync(Buffer.from(tests, 'base64')).toString());
}

/**
 * The tests that a check ran, from each of its runners that named them all. Undefined means that
 * there is no telling. pytest leaves out the names of skipped tests unless it is run with `-v`.
 */
export function testsOf(result: CheckResult): TestOutcome[] | undefined {
  return unpack(result).tests;
}

/** The totals of all its runners, those that print no names included. */
export function countsOf(result: CheckResult): TestCounts | undefined {
  return unpack(result).counts;
}

/** The files whose tests are known to have run. Vitest and Jest name these even if not the tests. */
export function testFilesOf(result: CheckResult): string[] {
  const { tests = [], files = [] } = unpack(result);
  return unique([...files, ...tests.flatMap(({ file }) => file ?? [])]);
}
