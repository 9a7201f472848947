import { describe, expect, test } from 'vitest';
import { filesOfApp, lineWith, NOTES_API, withSpec } from './fixtures.ts';

const DELETION = 'paths./notes/{noteId}.delete';

/** The file with each app's DELETE route, the text that gives that its method, and the same for PUT. */
const APPS = [
  ['express', 'src/routes/notes.js', 'router.delete', 'router.put'],
  ['fastify', 'src/notes.ts', "'DELETE'", "'PUT'"],
  ['hono', 'src/notes.ts', 'notes.delete', 'notes.put'],
  ['koa', 'src/notes.mjs', 'notes.delete', 'notes.put'],
  ['nestjs', 'src/notes.controller.ts', '@Delete', '@Put'],
  ['nextjs', 'src/app/api/v1/notes/[noteId]/route.ts', 'function DELETE', 'function PUT'],
  ['fastapi', 'app/notes.py', 'router.delete', 'router.put'],
  ['flask', 'notebook/notes.py', '"DELETE"', '"PUT"'],
  ['go', 'notes/notes.go', '"DELETE ', '"PUT '],
];

describe.each(APPS)('the %s app', (name, file, deleting, putting) => {
  const files = filesOfApp(name);
  const source = files[file];
  const route = source.split(/\n\n+/).find((paragraph) => paragraph.includes(deleting));
  const firstLine = source.slice(0, source.indexOf(route)).split('\n').length;

  async function open(edited = source) {
    const opened = await withSpec({ 'openapi.yaml': NOTES_API, ...files, [file]: edited });
    const { ok, specs } = await opened.hub.call('check_specs', {});
    return { ...opened, ok, coverage: specs[0] };
  }

  test('covers the spec, through its prefixes and the base path', async () => {
    const { ok, coverage, validate } = await open();
    expect(coverage).toMatchObject({ result: 'valid', covered: 5, total: 5, warnings: [] });
    expect(coverage.not_checked.join()).not.toMatch(/mounted|base path/);
    expect(ok).toBe(true);
    expect(await validate(file, DELETION)).toMatchObject({
      result: 'valid',
      checked: [{ path: DELETION, file, line: firstLine }],
      not_checked: expect.arrayContaining([expect.stringContaining('Bodies')]),
    });
  });

  test.each([
    ['removed', ''],
    ['commented out', route.replace(/^(?=.)/gm, file.endsWith('.py') ? '# ' : '// ')],
    ['given another method', route.replace(deleting, putting)],
  ])('fails when a route is %s', async (change, replacement) => {
    const { ok, coverage, validate } = await open(source.replace(route, replacement));
    expect(ok).toBe(false);
    expect(coverage).toMatchObject({
      result: 'invalid',
      covered: 4,
      errors: [
        { message: expect.stringContaining('DELETE /api/v1/notes/{noteId} has no handler') },
      ],
    });
    const stray = {
      file,
      line: firstLine,
      message: expect.stringMatching(/^PUT .* not in the spec/),
    };
    expect(coverage.warnings).toEqual(change === 'given another method' ? [stray] : []);
    expect((await validate(file, DELETION)).result).toBe('invalid');
  });

  test('is warned of a status code that the spec lacks', async () => {
    const edited = source.replace(/\b404\b|StatusNotFound|NotFoundException/, (code) =>
      code.replace('404', '410').replace('NotFound', 'Gone'),
    );
    const { ok, coverage } = await open(edited);
    const line = lineWith(edited, edited.includes('410') ? '410' : 'Gone');
    expect(coverage.warnings).toEqual([{ file, line, message: expect.stringContaining('410') }]);
    expect(ok).toBe(true);
  });
});
