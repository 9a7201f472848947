import { describe, expect, test } from 'vitest';
import { parse } from 'yaml';
import { newProject, refusal } from '../support/project.ts';
import { lineWith, NOTES_API, withSpec } from './fixtures.ts';

const PRISMA = `model User {
  id    Int    @id
  email String @unique
  role  Role
  posts Post[]
}

model Post {
  id       Int    @id
  title    String
  author   User   @relation(fields: [authorId], references: [id])
  authorId Int

  @@unique([authorId, title])
}

enum Role {
  READER
  EDITOR
}
`;

const ZOD = `import { z } from 'zod';
const email = z.string().email();
export const User = z.object({ email });
export const Post = z.object({ title: z.string() });
`;

const openApi = (rest, version = '3.1.0') =>
  JSON.stringify({ openapi: version, info: { title: 'API', version: '1' }, ...rest }, null, 2);
const answering = (schema) => ({
  get: { responses: { 200: { description: 'OK', content: { 'application/json': { schema } } } } },
});
const schemaOf = ({ content }) => content.responses[200].content['application/json'].schema;

describe('OpenAPI', () => {
  test.each([
    ['YAML', 'openapi.yaml', NOTES_API],
    ['JSON', 'openapi.json', JSON.stringify(parse(NOTES_API))],
    [
      'YAML with a byte-order mark and CRLF',
      'api.yml',
      `\uFEFF${NOTES_API.replaceAll('\n', '\r\n')}`,
    ],
  ])(
    'gives an operation in %s with its references and shared parameters',
    async (_name, file, text) => {
      const { get } = await withSpec({ [file]: text });
      const { content } = await get('paths./notes.post');
      expect(content.requestBody.content['application/json'].schema.required).toEqual(['text']);
      expect((await get('paths./notes/{noteId}.get')).content.parameters).toMatchObject([
        { name: 'noteId' },
      ]);
      for (const alias of ['createNote', 'POST /notes', 'openapi.paths./notes.post'])
        expect((await get(alias)).path).toBe('paths./notes.post');
      expect((await get()).outline).toHaveLength(6);
    },
  );

  test('tells the dots of a route from those of the path', async () => {
    const paths = {
      '/v1.0/report': answering({ title: 'plain' }),
      '/v1.0/report.get': answering({ title: 'odd' }),
      '/v1.0/{name}.json': answering({ title: 'named' }),
    };
    const { get } = await withSpec({ 'api.json': openApi({ paths }) });
    expect(schemaOf(await get('paths./v1.0/{name}.json.get')).title).toBe('named');
    expect(schemaOf(await get('paths./v1.0/report.get.get')).title).toBe('odd');
  });

  test('follows references into other files, stops at a circle, and fetches none', async () => {
    const remote = 'https://schemas.invalid/tag.json';
    const { get, hub } = await withSpec({
      'api/api.json': openApi({ paths: { '/tree': answering({ $ref: 'parts/tree.yaml#/Tree' }) } }),
      'api/parts/tree.yaml': `Tree:\n  properties:\n    child: { $ref: '#/Tree' }\n    tag: { $ref: '${remote}' }\n`,
    });
    const operation = await get('paths./tree.get');
    const { child, tag } = schemaOf(operation).properties;
    expect(tag).toEqual({ $ref: remote });
    expect(operation.unresolved).toContain(child.$ref);
    expect((await get(child.$ref)).content).toHaveProperty('properties.child');
    expect((await hub.call('list_specs', {})).specs[0].files).toEqual([
      'api/api.json',
      'api/parts/tree.yaml',
    ]);
  });

  test('keeps a reply over MCP within the limit, and says how to get the rest', async () => {
    const fields = Array.from({ length: 400 }, (_, index) => [
      `field${index}`,
      { type: 'string', maxLength: 10 },
    ]);
    const { project } = await withSpec({
      'api.json': openApi({
        paths: { '/wide': answering({ $ref: '#/components/schemas/Wide' }) },
        components: { schemas: { Wide: { properties: Object.fromEntries(fields) } } },
      }),
    });
    const { call } = await project.mcp();
    const operation = await call('get_spec', { path: 'paths./wide.get' });
    const wide = await call('get_spec', { path: operation.unresolved[0] });
    const properties = await call('get_spec', { path: wide.outline[0] });
    expect(properties).toMatchObject({ content: null, next_offset: expect.any(Number) });
    expect((await call('get_spec', { path: properties.outline[0] })).content.type).toBe('string');
    for (const reply of [operation, wide, properties])
      expect(JSON.stringify(reply).length).toBeLessThan(10_000);
  });

  test('suggests near matches for a path that it lacks', async () => {
    const { get } = await withSpec({ 'openapi.yaml': NOTES_API });
    const { code, details } = await refusal(get('paths./notes/{id}.delete'));
    expect(code).toBe('SPEC_PATH_NOT_FOUND');
    expect(details.suggestions[0]).toBe('paths./notes/{noteId}.delete');
  });
});

describe('Prisma', () => {
  const query = (body) =>
    `import { PrismaClient } from '@prisma/client';\nconst prisma = new PrismaClient();\n${body}\n`;

  test('gives a model with its enums, or one field', async () => {
    const { get } = await withSpec({ 'schema.prisma': PRISMA });
    expect((await get('User')).content).toMatch(/model User[\s\S]*enum Role/);
    expect((await get('Post.title')).content).toMatch(/^model Post \{\s+title\s+String\s+\}$/);
  });

  test('checks the models and fields of queries, through relations', async () => {
    const { validate } = await withSpec({
      'schema.prisma': PRISMA,
      'good.ts': query(`// prisma.comment.findMany();
        prisma.user.findMany({ where: { posts: { some: { title: { contains: 'a' } } } }, take: 5 });
        prisma.post.findUnique({ where: { authorId_title: { authorId: 1, title: 'a' } } });`),
      'bad.ts': query(`prisma.users.findMany();
        prisma.$transaction((tx) => tx.user.create({ data: { posts: { create: {
          titles: 'a' } } } }));`),
      'none.ts': 'export const user = new Map();\n',
    });
    expect(await validate('good.ts')).toMatchObject({
      result: 'valid',
      checked: [{ path: 'User' }, { path: 'Post' }],
    });
    expect(await validate('bad.ts')).toMatchObject({
      result: 'invalid',
      errors: [
        { file: 'bad.ts', line: 3, message: expect.stringMatching(/no model "users".*"user"/) },
        {
          file: 'bad.ts',
          line: 5,
          message: expect.stringMatching(/Post has no field "titles".*"title"/),
        },
      ],
    });
    expect((await validate('none.ts')).result).toBe('unknown');
  });
});

describe('Zod', () => {
  test('a reference may name the schemas, leave out "Schema", or end in a wildcard', async () => {
    const source = "import { z } from 'zod';\nexport const userSchema = z.object({});\n";
    const { get } = await withSpec({ 'schemas.ts': source });
    for (const path of ['zod.schemas.User', 'zod.schemas.User.*', 'zod.userSchema']) {
      expect((await get(path)).content).toBe('export const userSchema = z.object({});');
    }
    expect((await get('zod.schemas.*')).content).toBe(source);
  });

  test('gives an export with the declarations that it needs', async () => {
    const { get } = await withSpec({ 'schemas.ts': ZOD });
    expect((await get()).outline).toEqual(['User', 'Post']);
    expect((await get('User')).content).toBe(
      'const email = z.string().email();\n\nexport const User = z.object({ email });',
    );
  });

  test.each([
    ["import { User as Person } from './schemas';\nPerson.parse({});", 'valid', /^$/],
    [
      "import * as all from './schemas.js';\nexport const check = (x) => all.User.parse(x);",
      'valid',
      /^$/,
    ],
    [
      "import { User } from './schemas';\ntype Row = z.infer<typeof User>;",
      'valid',
      /only for its type/,
    ],
    ["import { User } from './schemas';\n// User.parse({});", 'invalid', /never used/],
    ['const User = z.object({});\nUser.parse({});', 'invalid', /not the one/],
    [
      "import { Post } from './schemas';\nPost.parse({});",
      'invalid',
      /Nothing in use.ts imports User/,
    ],
  ])('judges %j %s', async (source, expected, remark) => {
    const { validate } = await withSpec({ 'schemas.ts': ZOD, 'use.ts': source });
    const { result, errors, warnings } = await validate('use.ts', 'User');
    expect(result).toBe(expected);
    expect([...errors, ...warnings].map(({ message }) => message).join()).toMatch(remark);
  });
});

describe('JSON Schema', () => {
  test.each([
    'http://json-schema.org/draft-07/schema#',
    'https://json-schema.org/draft/2019-09/schema',
    'https://json-schema.org/draft/2020-12/schema',
  ])('%s judges data files, line by line', async ($schema) => {
    const { validate } = await withSpec({
      'schema.json': JSON.stringify({
        $schema,
        properties: { port: { $ref: 'port.json' } },
        additionalProperties: false,
      }),
      'port.json': '{"type": "integer"}',
      'good.json': '{"port": 80}',
      'bad.yaml': '# Settings\nport: eighty\nhost: here\n',
      'broken.json': '{\n"port": }',
    });
    expect((await validate('good.json')).result).toBe('valid');
    expect((await validate('bad.yaml')).errors).toMatchObject([
      { file: 'bad.yaml', line: 3, message: expect.stringContaining('host') },
      { file: 'bad.yaml', line: 2, message: '/port must be integer.' },
    ]);
    expect(await validate('broken.json')).toMatchObject({
      result: 'invalid',
      errors: [{ line: 2 }],
    });
    expect((await validate('README.md')).result).toBe('unknown');
  });
});

test('Markdown is read by heading, and never calls code valid', async () => {
  const { get, validate } = await withSpec({
    'design.md':
      '# Login\n## Errors\nLock out.\n```\n# Not a heading\n```\n# 支払い\n## Errors\nRetry.\n',
    'login.js': '',
  });
  expect((await get()).outline).toEqual(['Login', 'Login > Errors', '支払い', '支払い > Errors']);
  expect((await get('支払い > errors')).content).toBe('## Errors\nRetry.');
  expect((await validate('login.js', 'Login')).result).toBe('unknown');
});

test.each([
  ['YAML that does not parse', 'a.yaml', NOTES_API.replace('createNote', '@create'), '@create'],
  ['a reference to nothing', 'a.yaml', NOTES_API.replace('schemas/Note', 'schemas/Gone'), 'Gone'],
  ['a reference to a missing file', 'a.yaml', NOTES_API.replace("'#/", "'gone.yaml#/"), 'gone'],
  [
    'a misspelt field',
    'a.yaml',
    NOTES_API.replace('required: [text]', 'required: text'),
    'required: text',
  ],
  ['Swagger 2', 'a.yaml', '# Old\nswagger: "2.0"\n', 'swagger'],
  ['Prisma', 'a.prisma', PRISMA.replace('model Post {', 'model Post ('), 'Post ('],
  ['Zod', 'a.ts', ZOD.replace('const User =', 'const = ='), '= ='],
  ['JSON Schema', 'a.json', '{\n"properties": {\n"a": {"type": "text"}}}', 'text'],
])('refuses a broken spec with its location: %s', async (_name, file, text, culprit) => {
  const hub = await newProject({ files: { [file]: text } }).hub();
  const { code, message } = await refusal(hub.call('register_spec', { spec_path: file }));
  expect(code).toBe('INVALID_SPEC');
  expect(message).toMatch(new RegExp(`^${file}(:|.* at line )${lineWith(text, culprit)}\\b`));
  expect((await hub.call('list_specs', {})).total).toBe(0);
});
