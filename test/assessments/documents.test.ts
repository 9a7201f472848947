import { readdirSync, rmSync, symlinkSync } from 'node:fs';
import { fromMarkdown } from 'mdast-util-from-markdown';
import { expect, test } from 'vitest';
import { scratchFolder } from '../support/repository.ts';
import { assessing, DOCUMENTS } from './assessing.ts';

const weak = (...weaknesses: unknown[]) => ({ findings: { weaknesses } });

test('findings that differ only in wording are merged, and different ones are not', async () => {
  const { project, submit, aggregate } = await assessing(['QA', 'DevOps']);
  await submit('QA', 7, weak('No integration tests', 'No unit tests', 'Uses HTTP', '設定がない'));
  await submit('DevOps', 7, weak('Missing integration test.', 'No load tests', 'Uses HTTPS'));

  expect((await aggregate()).combined_findings.weaknesses).toEqual([
    'No integration tests',
    'No unit tests',
    'Uses HTTP',
    '設定がない',
    'No load tests',
    'Uses HTTPS',
  ]);
  expect(project.read('docs/TECH_DEBT.md')).toMatch(/high † \| No integration tests .* QA, DevOps/);
});

test("ASSESSMENT.md is there from the start, and never in place of a user's own", async () => {
  const { project, submit, status } = await assessing(['QA']);
  expect(project.read('docs/ASSESSMENT.md')).toMatch(
    /\| QA \| 1 \|[\s\S]*The repository, as measured/,
  );
  expect((await status()).documents[0].state).toBe('outdated');
  await submit('QA', 8);
  expect(project.read('docs/ASSESSMENT.md')).toContain('8 out of 10');

  const own = await assessing(['QA'], { files: { 'docs/ASSESSMENT.md': '# Ours\n' } });
  expect(own.project.read('docs/ASSESSMENT.md')).toBe('# Ours\n');
});

test('a score alone yields documents that invent no finding, effort or risk', async () => {
  const { project, submit } = await assessing(['QA']);
  await submit('QA', 3);

  expect(project.read('docs/TECH_DEBT.md')).toContain('No assessor reported a weakness.');
  expect(project.read('docs/ENHANCEMENT_PLAN.md')).toMatch(
    /No assessor recommended any work[\s\S]*not given[\s\S]*No assessor named a risk/,
  );
});

test("an assessor's text stays text, and credentials are masked", async () => {
  const { project, submit } = await assessing(['QA']);
  const token = `ghp_${'a1B2'.repeat(9)}`;
  await submit('QA', 5, weak('a | b\n# Heading <img src=x> [link](y)', `The token ${token} leaks`));

  const typesIn = (node) => [node.type, ...(node.children ?? []).flatMap(typesIn)];
  for (const path of DOCUMENTS) {
    const text = project.read(path).replace(/<!-- Written by .*/, '');
    expect(text).not.toMatch(/^# Heading|a \| b/m);
    expect(text).not.toContain(token);
    expect(typesIn(fromMarkdown(text)).filter((type) => /html|link/.test(type))).toEqual([]);
  }
});

test("a user's own file and a user's edits are kept until they say otherwise", async () => {
  const files = { 'docs/TECH_DEBT.md': '# Our own list\n' };
  const { project, call, submit, status } = await assessing(['QA'], { files });
  const states = async () => (await status()).documents.map(({ state }) => state);
  expect((await submit('QA', 5)).warnings).toEqual([expect.stringContaining('docs/TECH_DEBT.md')]);
  const edited = `${project.read('docs/ASSESSMENT.md')}\nMy remark.\n`;
  const asWindowsSavesIt = `\uFEFF${project.read('docs/GAP_ANALYSIS.md').replaceAll('\n', '\r\n')}`;
  project.write({ 'docs/ASSESSMENT.md': edited, 'docs/GAP_ANALYSIS.md': asWindowsSavesIt });
  expect(await states()).toEqual(['edited', 'current', 'kept', 'current']);

  await submit('QA', 6, weak('No tests'));

  expect(project.read('docs/ASSESSMENT.md')).toBe(edited);
  expect(project.read('docs/TECH_DEBT.md')).toBe(files['docs/TECH_DEBT.md']);
  expect(project.read('docs/GAP_ANALYSIS.md')).toContain('- No tests\r\n');
  expect((await status()).quality_gate.items[1].lacking).toContain('--force');
  await call('write_assessment_documents', { force: true });
  expect(await states()).toEqual(Array(4).fill('current'));
});

test('a docs folder that links out of the repository costs a warning, not the result', async () => {
  const { project, submit } = await assessing(['QA']);
  const outside = scratchFolder();
  rmSync(project.path('docs'), { recursive: true });
  symlinkSync(outside, project.path('docs'));

  expect(await submit('QA', 5)).toMatchObject({
    status: 'complete',
    warnings: expect.arrayContaining([expect.stringContaining('Writing the documents failed')]),
  });
  expect(readdirSync(outside)).toEqual([]);
});
