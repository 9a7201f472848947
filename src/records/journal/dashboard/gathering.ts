import { basename } from 'node:path';
import { openDecisions } from '../../../core/inbox/api.ts';
import { summariseTasks, tallyTasks } from '../../../core/tasks/api.ts';
import type { Workspace } from '../../../engine/workspace.ts';
import { messageOf } from '../../../kernel/errors.ts';
import { LIMITS } from '../../../kernel/limits.ts';
import { markdownIn, readIn } from '../files.ts';
import { logsIn } from '../logs/folder.ts';
import { lintLog } from '../logs/lint.ts';
import { contentOf, fieldsIn, linesOf, outlineOf, sectionsIn } from '../outline.ts';
import { latestArchive } from './archives.ts';
import { openBranches } from './branches.ts';
import { currentWorkIn } from './carried-over.ts';

/** Compliance is audited over this many logs, and an old file's work is shown for as many. */
const WINDOW = 10;

export type DashboardFacts = Awaited<ReturnType<typeof gatherFacts>>;

export async function gatherFacts(
  workspace: Workspace,
  root: string,
  warn: (message: string) => void,
) {
  const { settings, defaultBranch } = await workspace.settingsInForce();
  const logs = logsIn(root);
  const archive = latestArchive(root);
  const since = logs.filter((path) => archive && basename(path).slice(0, 10) > archive.date);
  const isArchiveFresh = archive !== undefined && since.length < WINDOW;
  return {
    project: settings.workspace,
    queue: await queueOf(workspace).catch((error) => {
      warn(`The queue is left out of the dashboard: ${messageOf(error)}`);
      return undefined;
    }),
    branches: await openBranches(root, defaultBranch.name),
    logsTotal: logs.length,
    logs: latestLogs(root, logs),
    records: keyDecisionRecords(root, settings.journal.adr_folders, 8),
    archive,
    carriedOver: isArchiveFresh ? currentWorkIn(readIn(root, archive.path) ?? '') : [],
  };
}

/** Undefined where there is no database: the dashboard never creates one. */
async function queueOf(workspace: Workspace) {
  const { store } = workspace;
  if (!store.exists) return undefined;
  await workspace.assertOwnDatabase();
  const tasksThat = async (filter: Parameters<typeof summariseTasks>[1], most: number) =>
    (await summariseTasks(store, filter, most)).map(({ task }) => task);
  return {
    tally: await tallyTasks(store),
    tasks: [
      ...(await tasksThat({ statuses: ['in_progress', 'verifying'] }, 20)),
      ...(await tasksThat({ statuses: ['blocked', 'escalated'] }, 10)),
      ...(await tasksThat({ ready: true }, 5)),
    ],
    decisions: await openDecisions(store),
  };
}

/** Newest first. Clones number their sessions apart, so the time in a log outranks its name. */
function latestLogs(root: string, paths: string[]) {
  const dated = paths.filter((path) => /^\d{4}-\d\d-\d\d/.test(basename(path)));
  const candidates = (dated.length > 0 ? dated : paths).slice(-20 * WINDOW).reverse();
  const timed = candidates.map((path) => {
    const ended = /^- \*\*Ended\*\*: (\S+Z)/m.exec(textOrNothing(root, path))?.[1];
    return { path, time: ended ?? basename(path).slice(0, 10) };
  });
  return timed
    .sort((one, other) => Number(one.time < other.time) - Number(one.time > other.time))
    .slice(0, WINDOW)
    .map(({ path }) => lintLog(path, () => readIn(root, path) ?? ''));
}

function textOrNothing(root: string, path: string): string {
  try {
    return readIn(root, path) ?? '';
  } catch {
    // One bad file must not stop the dashboard. The linter says what is wrong with a recent log.
    return '';
  }
}

const NUMBERED = /^(?:adr[-_ ]?)?(\d+)(?!-\d\d-\d\d)\b/i;
const NOT_IN_FORCE = /^\W*(superseded|deprecated|rejected|withdrawn|obsolete)/i;

interface DecisionRecord {
  path: string;
  title: string;
  status: string | undefined;
}

/** The newest architecture decision records that are still in force. */
function keyDecisionRecords(root: string, folders: string[], most: number) {
  const numberOf = (path: string) => Number(NUMBERED.exec(basename(path))?.[1]);
  const paths = folders
    .flatMap((folder) => markdownIn(root, folder.replace(/(?<!\/)\/*$/, '/')))
    .filter((path) => numberOf(path) >= 0 && !/template\.md$/i.test(path))
    .sort((one, other) => numberOf(other) - numberOf(one));
  const records: DecisionRecord[] = [];
  for (const path of paths) {
    if (records.length === most) break;
    const document = outlineOf(textOrNothing(root, path).slice(0, LIMITS.recordCharacters));
    const section = sectionsIn(document).find(({ title }) => /^status$/i.test(title));
    const status = section?.body.flatMap(linesOf)[0] ?? fieldsIn(contentOf(document)).get('status');
    const title = document.sections[0]?.title ?? basename(path);
    if (!NOT_IN_FORCE.test(status ?? '')) records.push({ path, title, status });
  }
  return records;
}
