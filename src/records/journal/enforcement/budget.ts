import { existsSync, statSync } from 'node:fs';
import { relative } from 'node:path';
import { sum } from '../../../kernel/collections.ts';
import { isInside, readTextFile, realPath, toPath } from '../../../kernel/files.ts';
import { LIMITS } from '../../../kernel/limits.ts';
import { countTokens } from '../../../kernel/tokens.ts';
import { OWN_PATHS } from '../../../repo/own-files.ts';
import { markdownIn } from '../files.ts';
import type { Measure } from '../views.ts';

/** In tokens. The dashboard's is a hard limit; the others bind Baton, and are advice to people. */
export const BUDGETS = { dashboard: 5000, log: 2000, branch: 3000 } as const;

/** A file's place says which tier it belongs to. Any other is held to the dashboard's limit. */
export function budgetFor(path: string): number {
  if (path.startsWith(OWN_PATHS.sessionLogs)) return BUDGETS.log;
  return path.startsWith(OWN_PATHS.branchHandoffs) ? BUDGETS.branch : BUDGETS.dashboard;
}

/** Measures a file, or a branch's folder of handoffs as a whole. */
export function measurePath(root: string, given: string, limit?: number): Measure {
  const absolute = realPath(toPath(given, root));
  const path = isInside(root, absolute) ? relative(root, absolute) : absolute;
  const isBranch =
    path.startsWith(OWN_PATHS.branchHandoffs) &&
    existsSync(absolute) &&
    statSync(absolute).isDirectory();
  const files = isBranch ? markdownIn(root, `${path}/`) : [path];
  const tokens = sum(
    files.map((file) => countTokens(readTextFile(toPath(file, root), LIMITS.importBytes).text)),
  );
  const budget = limit ?? budgetFor(path);
  return { path, tokens, limit: budget, ok: tokens <= budget };
}
