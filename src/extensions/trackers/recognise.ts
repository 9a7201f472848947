import { isRecord } from '../../kernel/collections.ts';
import { parseJson, parseYaml } from '../../kernel/documents.ts';
import { invalid } from '../../kernel/errors.ts';
import { nearest } from '../../kernel/text.ts';
import type { ImportFindings } from './findings.ts';
import { isBacklogTask, readBacklog } from './formats/backlog.ts';
import { isBead, isJsonLines, readBeads } from './formats/beads.ts';
import { readChecklist } from './formats/checklist.ts';
import { isIssue, readGithub } from './formats/github.ts';
import { findFirstItem } from './formats/outline.ts';
import { readPlanFile } from './formats/plan-file.ts';
import { fieldOf } from './formats/records.ts';
import { isSpecKit, readSpecKit } from './formats/spec-kit.ts';
import { findHeader, readTable } from './formats/table.ts';
import { isTaskMaster, readTaskMaster } from './formats/task-master.ts';
import type { Format, Source } from './source.ts';

export interface Reading {
  /** What to call the input in messages. */
  name: string;
  findings: ImportFindings;
  format?: Format | undefined;
  tag?: string | undefined;
  /** A plan file may have only a title and a description. */
  mayLackTasks?: boolean;
}

export interface Recognised {
  format: Format;
  sources: Source[];
}

const JSON_START = /^\s*(?:\{|\/[/*]|\[\s*(?:[[\]{"]|\/[/*]|$))/;
const YAML_TASKS = /^ *(?:["']?tasks["']? *:[ \t]*(?:[[#&]|\n\s*[-#])|- +(?:id|title) *:)/im;
const YAML_START = /^(?:---|[\w-]+ *:(?:\s|$))/m;

/** Reads text in the format that was asked for, or else in the one that it turns out to have. */
export async function readText(given: string, reading: Reading): Promise<Recognised> {
  const text = unfenced(given);
  const { name, findings } = reading;
  if (text.trim() === '') throw invalid('UNKNOWN_FORMAT', `${name} is empty.`);
  if (/^\s*\{\s*"baton_dump"/.test(text)) {
    throw invalid('UNKNOWN_FORMAT', `${name} is a dump of a workspace. Use \`baton restore\`.`);
  }
  const format = reading.format ?? recogniseText(text, name);
  switch (format) {
    case 'csv':
      return { format, sources: [readTable(text, name, findings)] };
    case 'checklist':
      return { format, sources: [readChecklist(text, findings)] };
    case 'speckit':
      return { format, sources: [readSpecKit(text, findings)] };
    case 'backlog':
      return { format, sources: [await readBacklog([{ path: name, text }], findings)] };
    default:
      if ((format ?? 'beads') === 'beads' && isJsonLines(text)) {
        return { format: 'beads', sources: [readBeads(text, name, findings)] };
      }
      return readData(text, reading);
  }
}

/** A plan that was copied from a chat is one code block. Its lines keep their numbers. */
function unfenced(text: string): string {
  const [opening, fence] = /^\s*(`{3,})[\w-]*[ \t]*(?=\n)/.exec(text) ?? [];
  if (opening === undefined) return text;
  const end = text.indexOf(`\n${fence}`, opening.length);
  if (end === -1 || text.slice(end).trim() !== fence) return text;
  return opening.replace(/.+/g, '') + text.slice(opening.length, end);
}

/** Undefined stands for JSON or YAML, whose format shows only once it is parsed. */
function recogniseText(text: string, name: string): Format | undefined {
  if (JSON_START.test(text) || isJsonLines(text)) return undefined;
  if (isBacklogTask(text)) return 'backlog';
  // A plan or a table may hold a checklist in a description, so what comes first decides.
  const firstItem = findFirstItem(text);
  const lead = text.slice(0, firstItem);
  const isChecklist = firstItem !== undefined;
  const hasMarkdownName = /\.(md|markdown)$/i.test(name);
  if (!(isChecklist && hasMarkdownName)) {
    const isMarkdown = hasMarkdownName || /^\s*#+ /.test(lead);
    const header = findHeader(lead);
    // One known word, as in the heading "# Notes", makes no table of a page of prose.
    const isProse = header?.known === 1 && header.delimiter !== '|' && isMarkdown;
    const isTable =
      header && !isProse && (!isChecklist || (header.known > 1 && header.delimiter !== '|'));
    if (isTable && header.known > 1 && header.line === 0) return 'csv';
    if (YAML_TASKS.test(lead.trimEnd())) return undefined;
    if (isTable) return 'csv';
  }
  if (isChecklist) return isSpecKit(text) ? 'speckit' : 'checklist';
  if (/\.[ct]sv$/i.test(name)) return 'csv';
  if (/\.ya?ml$/i.test(name) || (!hasMarkdownName && YAML_START.test(text))) return undefined;
  throw unknownFormat(name);
}

async function readData(text: string, reading: Reading): Promise<Recognised> {
  const { name, findings, tag } = reading;
  const isJson = JSON_START.test(text) && !/\.ya?ml$/i.test(name);
  const document = isJson
    ? await parseJson(text, name, { isLenient: true })
    : await parseYaml(text, name, { keepsDigits: true });
  const list = Array.isArray(document) ? document : [document];
  const format = reading.format ?? recogniseData(document, list, isJson);
  if (format === 'taskmaster') return { format, sources: readTaskMaster(document, findings, tag) };
  if (format === 'github') return { format, sources: [readGithub(list, findings)] };
  if (format === 'beads') return { format, sources: [readBeads(list, name, findings)] };
  if (reading.mayLackTasks || Array.isArray(document) || fieldOf(document, 'tasks') !== undefined) {
    return { format: 'plan', sources: [readPlanFile(document, findings)] };
  }
  const typo = nearest('tasks', Object.keys(isRecord(document) ? document : {}));
  if (typo === undefined) throw unknownFormat(name);
  throw invalid('UNKNOWN_FORMAT', `${name} has no list of tasks. Should "${typo}" be "tasks"?`);
}

function recogniseData(document: unknown, list: unknown[], isJson: boolean): Format {
  if (!isJson) return 'plan';
  if (list.some(isIssue)) return 'github';
  if (list.some(isBead)) return 'beads';
  return isTaskMaster(document) ? 'taskmaster' : 'plan';
}

function unknownFormat(name: string) {
  return invalid(
    'UNKNOWN_FORMAT',
    `No tasks were found in ${name}. Baton reads a plan file with "tasks", a Markdown list with ` +
      '"- [ ]", a table with a "title" column, and the files of Task Master, beads, Backlog.md, ' +
      'Spec Kit and `gh issue list --json`.',
  );
}
