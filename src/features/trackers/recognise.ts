import { parseJson, parseYaml } from '../../kernel/documents.ts';
import type { Findings } from './findings.ts';
import { readPlanFile } from './formats/plan-file.ts';
import { isTaskMaster, readTaskMaster } from './formats/task-master.ts';
import type { Format, Source } from './source.ts';

export interface Reading {
  /** What to call the input in messages. */
  name: string;
  findings: Findings;
  format?: Format | undefined;
  tag?: string | undefined;
}

export interface Recognised {
  format: Format;
  sources: Source[];
}

export async function readText(text: string, reading: Reading): Promise<Recognised> {
  const { name, findings, tag } = reading;
  const document = await (/^\s*[[{]/.test(text) ? parseJson : parseYaml)(text, name);
  const format = reading.format ?? (isTaskMaster(document) ? 'taskmaster' : 'plan');
  if (format === 'taskmaster') return { format, sources: readTaskMaster(document, findings, tag) };
  return { format, sources: [readPlanFile(document, findings)] };
}
