import { expect, onTestFinished, test, vi } from 'vitest';
import { MINUTE } from '../../src/kernel/clock.ts';
import { openHandle } from '../../src/store/engines/sqlite-file.ts';
import { newProject, POSTGRES, refusal } from '../support/project.ts';
import { refusalsIn } from '../support/refusals.ts';

const addIn = (project, options) => async () =>
  (await project.hub(options)).call('enqueue_task', { description: 'Do it' });

test('a database or a root that cannot be meant is named, without its password', async () => {
  const project = newProject();
  const refuses = await refusalsIn(project);

  const database = 'mysql://me:hunter2@db.invalid/queue';
  const { message } = await refuses(
    addIn(project, { database }),
    'INVALID_DATABASE',
    /mysql:.*postgres:\/\/ URL/,
  );
  expect(message).not.toContain('hunter2');
  await refuses(
    addIn(project, { root: 'file://elsewhere/shop' }),
    'INVALID_PATH',
    'file://elsewhere/shop is not a local file',
  );
});

test.skipIf(!POSTGRES)('a misspelt sslmode is not taken for a weaker one', async () => {
  const project = newProject();
  const refuses = await refusalsIn(project);
  const url = new URL(POSTGRES);
  url.searchParams.set('sslmode', 'required');

  await refuses(
    addIn(project, { database: url.href }),
    'INVALID_DATABASE',
    /sslmode is "required".*require,/,
  );
});

test('a writer gives up after a minute behind another, and can write once that has gone', async () => {
  const project = newProject();
  const { call } = await project.hub();
  const file = project.path('.git/baton/hub.db');
  await call('enqueue_task', { description: 'First' });
  const other = openHandle(file);
  other.exec('begin immediate');

  vi.useFakeTimers({ toFake: ['performance'] });
  const hurrying = setInterval(() => vi.advanceTimersByTime(MINUTE), 10);
  onTestFinished(() => {
    clearInterval(hurrying);
    vi.useRealTimers();
  });
  expect(await refusal(call('enqueue_task', { description: 'Second' }))).toMatchObject({
    code: 'DATABASE_BUSY',
    message: expect.stringContaining(`Another writer has held ${file}`),
  });

  other.close();
  await call('enqueue_task', { description: 'Third' });
  expect((await call('list_tasks', {})).tasks.map(({ title }) => title)).toEqual([
    'First',
    'Third',
  ]);
});
