// Each source is counted here with none of Baton's code, and must equal what was kept plus what was reported.
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { expect, test } from 'vitest';
import { onEachDatabase } from '../support/project.ts';
import { newBacklog } from '../transfer/backlogs.ts';

const FOLDER = fileURLToPath(new URL('../../../shared/data/trackers', import.meta.url));
const read = (...path: string[]) => readFileSync(join(FOLDER, ...path), 'utf8');
const total = (numbers: number[]) => numbers.reduce((sum, number) => sum + number, 0);

const LINK_CODES = ['DANGLING_LINK', 'CYCLE', 'UNSUPPORTED_LINK', 'IDLE_LINK'];

function countTaskMaster() {
  const tasks = Object.values(JSON.parse(read('taskmaster-tasks.json'))).flatMap(
    (tag) => tag.tasks,
  );
  const subtasks = tasks.flatMap((task) => task.subtasks ?? []);
  const all = [...tasks, ...subtasks];
  const dependencies = total(all.map((task) => task.dependencies?.length ?? 0));
  return { records: all.length, links: dependencies + subtasks.length };
}

function countBeads() {
  const lines = read('beads-issues.jsonl').trim().split('\n');
  const links = total(lines.map((line) => JSON.parse(line).dependencies?.length ?? 0));
  return { records: lines.length, links };
}

function countBacklog() {
  const files = ['tasks', 'completed'].flatMap((shelf) =>
    readdirSync(join(FOLDER, 'backlog', shelf)).map((name) => read('backlog', shelf, name)),
  );
  const links = files.map((text) => {
    const frontMatter = text.startsWith('---') ? text.split(/^---\s*$/m)[1] : '';
    const fields = frontMatter.match(/^(dependencies|parent_task_id):.*(\n +-.*)*/gm) ?? [];
    return fields.join(' ').match(/\d[\d.]*/g)?.length ?? 0;
  });
  return { records: files.length, links: total(links) };
}

function countSpecKit() {
  const items = read('speckit-tasks.md').match(/^- \[ \] T.*/gm);
  const stated = items.flatMap((item) => /depends on (.*)\)/.exec(item)?.[1].split(',') ?? []);
  return { records: items.length, links: stated.length };
}

const SOURCES = {
  backlog: countBacklog,
  'beads-issues.jsonl': countBeads,
  'speckit-tasks.md': countSpecKit,
  'taskmaster-tasks.json': countTaskMaster,
};

test('every real backlog is counted', () => {
  expect(readdirSync(FOLDER).sort()).toEqual(Object.keys(SOURCES));
});

onEachDatabase('a real backlog', (database) => {
  test.each(Object.keys(SOURCES))('%s is accounted for, record by record', async (name) => {
    const backlog = await newBacklog({ database });
    const report = await backlog.call('import_plan', { path: join(FOLDER, name) });
    const found = (...codes) => report.findings.filter(({ code }) => codes.includes(code));
    const tasks = await backlog.tasks();
    const kept = total(tasks.map(({ after = [], parent }) => after.length + (parent ? 1 : 0)));
    expect([report.tasks, report.dependencies + report.subtasks]).toEqual([tasks.length, kept]);

    const leftOut = found('NOT_WORK');
    const theirLinks = leftOut.map(({ message }) =>
      Number(/with (\d+) link/.exec(message)?.[1] ?? 0),
    );
    const reported = found(...LINK_CODES).length + total(theirLinks);
    expect({
      records: tasks.length + leftOut.length,
      links: kept + reported - found('INFERRED_LINK').length,
    }).toEqual(SOURCES[name]());
    expect(found('BROKEN_RECORD', 'BROKEN_FIELD', 'UNKNOWN_STATUS')).toEqual([]);

    const again = await backlog.call('import_plan', { path: join(FOLDER, name) });
    expect(again).toMatchObject({ created: 0, updated: 0 });
  });
});

test.each(Object.keys(SOURCES))('%s survives an export in each format', async (name) => {
  const here = await newBacklog();
  const first = await here.call('import_plan', { path: join(FOLDER, name) });
  const { tasks, dependencies, subtasks, statuses } = first;
  for (const format of ['yaml', 'json', 'csv', 'markdown']) {
    const there = await newBacklog();
    const report = await there.load('export', await here.exported(format));
    expect(report, format).toMatchObject({ tasks, dependencies, subtasks, statuses, lost: 0 });
  }
});
