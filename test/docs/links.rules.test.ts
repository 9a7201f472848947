import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { toString as textOf } from 'mdast-util-to-string';
import { expect, test } from 'vitest';
import { nodesOf, PAGES, PROJECT } from './pages.ts';

const anchorOf = (heading) =>
  textOf(heading)
    .toLowerCase()
    .replace(/[^\w\s-]/g, '')
    .replace(/\s/g, '-');

function linksOf(page: string) {
  return nodesOf(page, 'link', 'image')
    .filter(({ url }) => !/^\w+:/.test(url))
    .map(({ url }) => {
      const [path, anchor] = url.split('#');
      return { url, anchor, target: path ? join(dirname(page), path) : page };
    });
}

test('every link in the manual leads to a file and a heading that exist', () => {
  const anchors = new Map(PAGES.map((page) => [page, nodesOf(page, 'heading').map(anchorOf)]));
  const isSound = ({ target, anchor }) =>
    existsSync(join(PROJECT, target)) && (!anchor || anchors.get(target)?.includes(anchor));
  const broken = PAGES.flatMap((page) =>
    linksOf(page)
      .filter((link) => !isSound(link))
      .map(({ url }) => `${page}: ${url}`),
  );
  expect(broken).toEqual([]);
});

test('the README leads to every page', () => {
  const linked = ['README.md', ...linksOf('README.md').map(({ target }) => target)];
  expect(PAGES.filter((page) => !linked.includes(page))).toEqual([]);
});
