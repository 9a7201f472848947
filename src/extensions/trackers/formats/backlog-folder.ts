import { existsSync, readdirSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import * as z from 'zod';
import { parseYaml } from '../../../kernel/documents.ts';
import { invalid, messageOf } from '../../../kernel/errors.ts';
import { isInside, readTextFile, realPath } from '../../../kernel/files.ts';
import { formatBytes, LIMITS } from '../../../kernel/limits.ts';
import type { ImportFindings } from '../findings.ts';
import type { Meaning, Source } from '../source.ts';
import { fold, statusNamed } from '../vocabulary.ts';
import { readBacklog, type TaskFile } from './backlog.ts';
import { readRecord, word, words } from './records.ts';

/** Live tasks come first, as the id of an archived one may have been given out again. */
const TASK_FOLDERS: [folder: string, standing: TaskFile['standing']][] = [
  ['tasks', undefined],
  ['completed', 'complete'],
  ['drafts', 'draft'],
  ['archive/tasks', 'archived'],
  ['archive/drafts', 'archived'],
];

const configuration = z.object({
  project_name: word,
  default_status: word,
  statuses: words,
  onStatusChange: word,
});

/** The Backlog.md folder that is this folder, is in it, or has it as its `tasks`. */
export function findBacklog(folder: string): string | undefined {
  const above = basename(folder) === 'tasks' ? [dirname(folder)] : [];
  return [join(folder, 'backlog'), join(folder, '.backlog'), folder, ...above].find((candidate) =>
    TASK_FOLDERS.some(([shelf]) => markdownIn(join(candidate, shelf)).length > 0),
  );
}

/** Large backlogs sort their tasks into folders, such as one for each epic. */
function markdownIn(folder: string): string[] {
  if (!existsSync(`${folder}/`)) return [];
  const { compare } = new Intl.Collator('en', { numeric: true });
  return readdirSync(folder, { withFileTypes: true })
    .filter(({ name }) => !name.startsWith('.'))
    .flatMap((entry) =>
      entry.isDirectory()
        ? markdownIn(join(folder, entry.name)).map((path) => `${entry.name}/${path}`)
        : entry.name,
    )
    .filter((path) => /\.md$/i.test(path))
    .sort(compare);
}

export async function readBacklogFolder(folder: string, findings: ImportFindings): Promise<Source> {
  const config = await readConfiguration(folder, findings);
  const source = await readBacklog(readTaskFiles(folder, findings), findings);
  return { ...source, title: config.project_name ?? source.title, statuses: meaningsOf(config) };
}

function* readTaskFiles(folder: string, findings: ImportFindings): Generator<TaskFile> {
  const real = realPath(folder);
  let size = 0;
  for (const [shelf, standing] of TASK_FOLDERS) {
    for (const name of markdownIn(join(folder, shelf))) {
      const path = `${shelf}/${name}`;
      const text = readTaskFile(real, path, findings);
      size += text?.length ?? 0;
      if (size > LIMITS.importBytes) {
        const limit = formatBytes(LIMITS.importBytes);
        throw invalid('TOO_LARGE', `${folder} holds more than the limit of ${limit}. Split it.`);
      }
      if (text !== undefined) yield { path, text, standing };
    }
  }
}

function readTaskFile(folder: string, path: string, findings: ImportFindings): string | undefined {
  try {
    const file = realPath(join(folder, path));
    // A pull can bring a link to any file on the machine, and a task's text goes to agents.
    if (isInside(folder, file)) return readTextFile(file).text;
    findings.add('BROKEN_RECORD', path, 'is a link that leads out of the folder.');
  } catch (error) {
    findings.add('BROKEN_RECORD', path, messageOf(error));
  }
  return undefined;
}

async function readConfiguration(folder: string, findings: ImportFindings) {
  const where = ['config.yml', 'config.yaml', '../backlog.config.yml'].find((name) =>
    existsSync(join(folder, name)),
  );
  if (where === undefined) return {};
  try {
    const data = await parseYaml(readTextFile(join(folder, where)).text, where);
    const config = readRecord(configuration, data ?? {}, { where, findings }) ?? {};
    if (config.onStatusChange) findings.add('COMMAND', where, 'has an onStatusChange command.');
    return config;
  } catch (error) {
    findings.add('REPAIRED', where, `was passed over. ${messageOf(error)}`);
    return {};
  }
}

/** The statuses are the columns of a board: work starts in the default one and ends in the last. */
function meaningsOf({ statuses = [], default_status }: z.output<typeof configuration>) {
  const end = statuses.findIndex((status) => statusNamed(status) === 'complete');
  const last = end === -1 ? statuses.length - 1 : end;
  const meanings = new Map<string, Meaning | 'started'>();
  for (const [index, status] of statuses.entries()) {
    // The meaning of a board column that comes after the finished one cannot be inferred.
    if (statusNamed(status) || index > last) continue;
    const isFirst = index === 0 || fold(status) === fold(default_status ?? '');
    const later = index === last ? 'complete' : 'started';
    meanings.set(fold(status), isFirst ? 'queued' : later);
  }
  return meanings;
}
