import { expect, test } from 'vitest';
import { assessing } from './assessing.ts';

const lines = (count: number) => 'x\n'.repeat(count);

test("the facts count the project's own source, tests, CI and dependencies", async () => {
  const files = {
    'src/app.ts': 'a\n\n  \nb\r\nc',
    'src/app.test.ts': lines(2),
    'tools/ünï code.py': lines(5),
    'vendor/library.js': lines(100),
    'src/made.ts': lines(100),
    'build/out.js': lines(100),
    '.gitattributes': 'src/made.ts linguist-generated\n',
    '.gitignore': 'build/\n',
    '.github/workflows/test.yml': 'on: push\n',
    'package.json': JSON.stringify({
      dependencies: { a: '1', b: '1' },
      devDependencies: { c: '1' },
    }),
    'tools/pyproject.toml': '[project]\ndependencies = ["torch>=2", "rich"]\n',
    'go.mod': 'module m\nrequire (\n\ta.example/x v1.0.0\n\tb.example/y v1.0.0 // indirect\n)\n',
    'web/package.json': '{ broken',
  };
  const { started } = await assessing(undefined, { files });

  expect(started.facts).toMatchObject({
    lines: 10,
    source_files: 3,
    languages: [
      { language: 'TypeScript', files: 2, lines: 5 },
      { language: 'Python', files: 1, lines: 5 },
    ],
    test_files: 1,
    test_lines: 2,
    ci: ['.github/workflows/test.yml'],
    manifests: [
      { path: 'go.mod', dependencies: 1 },
      { path: 'package.json', dependencies: 3 },
      { path: 'tools/pyproject.toml', dependencies: 2 },
      { path: 'web/package.json', dependencies: null },
    ],
    areas: ['backend', 'data'],
  });
});

test('the size, at each edge of the table, decides how many assess it', async () => {
  const files = { 'page.html': lines(1), 'model.ipynb': '{}' };
  const { project, call } = await assessing(undefined, { files });

  for (const [total, size, assessors] of [
    [9_999, 'small', 4],
    [10_000, 'medium', 6],
    [49_999, 'medium', 6],
    [50_000, 'large', 7],
    [200_000, 'large', 7],
    [200_001, 'enterprise', 7],
  ]) {
    project.write({ 'server.go': lines(total - 1) });
    expect(await call('start_parallel_assessment', { restart: true })).toMatchObject({
      facts: { lines: total, size },
      total: assessors,
    });
  }
});
