import { basename } from 'node:path';
import { messageOf } from '../../../kernel/errors.ts';
import { LIMITS } from '../../../kernel/limits.ts';
import { plural } from '../../../kernel/text.ts';
import { countTokens } from '../../../kernel/tokens.ts';
import { BUDGETS } from '../enforcement/budget.ts';
import type { LogVerdict } from '../views.ts';
import { type ReadLog, readLog } from './reading.ts';

/** A log that cannot be read is one more failing log, and does not stop the others being judged. */
export function lintLog(path: string, read: () => string): LogVerdict & { log?: ReadLog } {
  let text: string;
  try {
    text = read();
  } catch (error) {
    return unreadable(path, messageOf(error));
  }
  if (text.length > LIMITS.recordCharacters) {
    const limit = plural(LIMITS.recordCharacters, 'character');
    return unreadable(path, `It is longer than the limit of ${limit}`);
  }
  const log = readLog(text, basename(path));
  const problems = problemsOf(log);
  const tokens = countTokens(text);
  const warnings =
    tokens > BUDGETS.log ? [`${tokens} tokens, over the budget of ${BUDGETS.log}`] : [];
  return { path, ok: problems.length === 0, tokens, problems, warnings, log };
}

function unreadable(path: string, message: string): LogVerdict {
  return { path, ok: false, tokens: 0, problems: [{ code: 'unreadable', message }], warnings: [] };
}

/** The gates are judged from what the log holds. Its own "PASS" counts for nothing. */
function problemsOf(log: ReadLog): LogVerdict['problems'] {
  const lacking = (parts: Record<string, unknown>) =>
    Object.keys(parts)
      .filter((name) => !parts[name])
      .join(', ');
  const { date, branch, commit, objective, summary, notes } = log;
  const metadata = lacking({ date, branch, 'starting commit': commit, objective });
  const start = lacking({ 'a ticked step for the brief': log.wasBriefed, branch, commit });
  const end = lacking({ 'a summary': summary, 'notes for the next session': notes });
  const found = {
    metadata: metadata && `The session metadata lacks: ${metadata}`,
    checklist: !log.hasChecklist && 'There is no protocol compliance checklist',
    work_log: !log.hasWorkLog && 'There is no work log',
    cross_references: !log.hasReferences && 'There are no cross-references',
    next_session_notes: !log.hasNotesSection && 'There is no section of next session notes',
    start_gate: start && `The start gate lacks: ${start}`,
    end_gate: end && `The end gate lacks: ${end}`,
    declared_failure: log.admitsFailure && !start && !end && 'Its own checklist reads FAIL',
  };
  return Object.entries(found).flatMap(([code, message]) => (message ? { code, message } : []));
}
