import { readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { newProject } from '../support/project.ts';
import { queueOf } from '../support/queue.ts';

/** One small backlog in each format that comes as a single file. */
export const SAMPLES = [
  'plan.yaml',
  'taskmaster.json',
  'beads.jsonl',
  'speckit.md',
  'checklist.md',
  'github.json',
  'table.csv',
  'backlog/tasks/cafe-2.md',
];

export const samplePath = (name: string) =>
  fileURLToPath(new URL(`../fixtures/trackers/${name}`, import.meta.url));

export const sampleText = (name: string) => readFileSync(samplePath(name), 'utf8');

/** A new project's queue, with import and export in short. */
export async function newBacklog(options = {}) {
  const project = newProject(options);
  const hub = await project.hub();
  const exported = async (format = 'json', fields = {}) =>
    (await hub.call('export_plan', { format, ...fields })).content;
  return {
    ...queueOf(hub),
    project,
    exported,
    /** Saves the content, which is JSON unless it is text or bytes, and imports that file. */
    load(name: string, content, fields = {}, callOptions = {}) {
      const isRaw = typeof content === 'string' || content instanceof Uint8Array;
      project.write({ [name]: isRaw ? content : JSON.stringify(content) });
      return hub.call('import_plan', { path: name, ...fields }, callOptions);
    },
    /** Every task as a plan file has it. */
    tasks: async (fields = {}) => JSON.parse(await exported('json', fields)).tasks,
  };
}

/** A report's findings, each as `CODE where`. */
export const findingsOf = (report) => report.findings.map(({ code, where }) => `${code} ${where}`);

/** A task in one line, as in `b queued high after:a parent:c`. */
export function outline({ id, status = 'queued', priority, after, parent }) {
  const words = [id, status, priority, after && `after:${after}`, parent && `parent:${parent}`];
  return words.filter(Boolean).join(' ');
}

export const manyTasks = (count: number) =>
  Array.from({ length: count }, (_, index) => ({ id: `t${index}`, title: `Step ${index}` }));
