import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import axe from 'axe-core';
import { type Browser, chromium } from 'playwright-core';
import { expect, inject, onTestFinished } from 'vitest';
import { newProject, POSTGRES } from '../support/project.ts';
import { queueOf } from '../support/queue.ts';
import { serve } from '../support/server.ts';

const CHROMIUM =
  process.env.BATON_TEST_CHROMIUM ??
  (process.env.PATH ?? '')
    .split(delimiter)
    .flatMap((folder) => ['chromium', 'chromium-browser'].map((name) => join(folder, name)))
    .find(existsSync);

export const QUESTION = {
  summary: 'Which database?',
  options: [
    { option: 'sqlite', description: 'One file.', recommendation: true },
    { option: 'postgres', description: 'One server.' },
  ],
  deadline: '2099-01-01T00:00:00Z',
  auto_resolution: { enabled: false },
};

export const PHONE = { viewport: { width: 390, height: 800 }, isMobile: true, hasTouch: true };

/** Undefined for SQLite. The suite is run once for each database. */
export const DATABASE = inject('isOnPostgres') ? POSTGRES : undefined;

let launching: Promise<Browser> | undefined;

/** One browser, which resolves no name, serves all the tests of a process and ends with it. */
function sharedBrowser(): Promise<Browser> {
  if (!CHROMIUM) throw new Error('Install Chromium, or set BATON_TEST_CHROMIUM to its path.');
  launching ??= chromium.launch({
    executablePath: CHROMIUM,
    env: { HOME: inject('scratchHome'), PATH: '/usr/bin:/bin' },
    args: ['--no-proxy-server', '--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1'],
  });
  return launching;
}

/**
 * A tab that shares no storage with any other. The test fails if the page throws, breaks its content
 * security policy, or asks any other server for anything.
 */
export async function openPage(link: string, options = {}) {
  const browser = await sharedBrowser();
  const { origin } = new URL(link);
  const viewport = { width: 1360, height: 860 };
  const page = await browser.newPage({ baseURL: origin, viewport, ...options });
  page.setDefaultTimeout(60_000);
  const faults = [];
  page.on('pageerror', (error) => faults.push(error.message));
  page.on('request', (request) => request.url().startsWith(origin) || faults.push(request.url()));
  page.on('console', (line) => /Security Policy/i.test(line.text()) && faults.push(line.text()));
  onTestFinished(async () => {
    await page.close();
    expect(faults).toEqual([]);
  });
  await page.goto(link);
  return page;
}

/** A new project's server, a queue to play its workers with, and `open` for a signed-in tab. */
export async function newSite(projectOptions = {}, serverOptions = {}) {
  const project = newProject({ database: DATABASE, ...projectOptions });
  const server = await serve(project, serverOptions);
  const open = (path = '/', { role = 'admin', ...options } = {}) =>
    openPage(`${server.url}${path}#token=${server.tokens[role]}`, options);
  return { project, server, queue: queueOf(server.hub), open };
}

export const button = (within, name) =>
  within.getByRole('button', { name, exact: typeof name === 'string' });

/** Imports tasks as a plan file lists them. */
export function importTasks(queue, tasks: object[]) {
  return queue.call('import_plan', { content: JSON.stringify({ title: 'Imported', tasks }) });
}

export const times = <Item>(count: number, make: (index: number) => Item) =>
  Array.from({ length: count }, (_, index) => make(index));

/** Waits until the page has its heading, and nothing on it is loading. */
export async function settled(page) {
  await page.waitForFunction(
    () => document.querySelector('h1') && !document.querySelector('.loading, .placeholder'),
  );
}

/** What axe finds serious or critical, and whether the page is wider than the window. */
export async function barriersOn(page): Promise<string[]> {
  await page.evaluate(`window.axe || (function () { ${axe.source} })(); undefined`);
  const { violations } = await page.evaluate(() => window.axe.run({ resultTypes: ['violations'] }));
  const isTooWide = await page.evaluate(() =>
    [...document.querySelectorAll('html, main')].some((box) => box.scrollWidth > box.clientWidth),
  );
  const grave = violations.filter(({ impact }) => impact === 'serious' || impact === 'critical');
  return [
    ...grave.flatMap(({ id, nodes }) => nodes.map(({ html }) => `${id}: ${html}`)),
    ...(isTooWide ? ['it scrolls sideways'] : []),
  ];
}
