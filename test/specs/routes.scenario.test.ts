import { expect, test } from 'vitest';
import { refusal } from '../support/project.ts';
import { NOTES_API, withSpec } from './fixtures.ts';

const READING = 'paths./notes/{noteId}.get';

const express = (body) => `import express from 'express';\nconst app = express();\n${body}\n`;
const flask = (body) => `from flask import Flask\napp = Flask(__name__)\n${body}\n`;
const go = (body) => `package main\nimport "net/http"\nfunc main() {\n${body}\n}\n`;

/** Judges the first of the files. */
async function judge(files, path = READING) {
  const { validate } = await withSpec({ 'openapi.yaml': NOTES_API, ...files });
  return validate(Object.keys(files)[0], path);
}

test.each([
  [
    'without the base path, which a proxy may add',
    { 'a.js': express("app.get('/notes/:noteId', show)") },
  ],
  [
    'whose path is an imported constant',
    {
      'a.ts': express("import { NOTES } from './paths';\napp.get(NOTES + '/:noteId', show)"),
      'paths.ts': "export const NOTES = '/api/v1/notes';\n",
    },
  ],
  [
    'from a table',
    {
      'a.js': express(
        "for (const [verb, path] of [['get', '/notes/:noteId']]) app[verb](path, show)",
      ),
    },
  ],
  [
    'in a class',
    {
      'a.ts': express(`class Notes {
        router = express.Router();
        constructor() { this.router.get('/:noteId', this.show); }
        show() {}
      }
      app.use('/api/v1/notes', new Notes().router);`),
    },
  ],
  [
    'in a function that is handed the app',
    {
      'notes.js': "module.exports = (server) => server.get('/notes/:noteId', show);\n",
      'a.js': express("require('./notes')(app);"),
    },
  ],
  [
    'beside callbacks that call the function around them',
    {
      'a.js': express(`function connect() {
        socket.on('close', () => connect()).on('error', () => setTimeout(() => connect(), 100));
      }
      connect();
      app.get('/notes/:noteId', show);`),
    },
  ],
  [
    'beside a tagged template with type arguments',
    {
      'a.ts': express(
        "app.get('/notes/:noteId', async () => await sql<{ id: string; tags: Array<string> }>`select`.run(db));",
      ),
    },
  ],
  [
    'that Fastify loads by its folder',
    {
      'routes/notes/index.js': "export default async (fastify) => fastify.get('/:noteId', show);\n",
      'a.js': `import Fastify from 'fastify';
        import autoload from '@fastify/autoload';
        import { join } from 'node:path';
        Fastify().register(autoload, { dir: join(import.meta.dirname, 'routes') });`,
    },
  ],
  [
    "of Next.js's pages router",
    {
      'pages/api/v1/notes/[noteId].ts':
        "export default (req, res) => req.method === 'GET' && res.json({});\n",
    },
  ],
  [
    'of a Flask view class',
    {
      'a.py': flask(`from flask.views import MethodView
class Note(MethodView):
    def get(self, note_id):
        return {}
app.add_url_rule("/notes/<note_id>", view_func=Note.as_view("note"))`),
    },
  ],
  [
    "on Go's default mux",
    { 'a.go': go('http.HandleFunc(http.MethodGet+" /notes/{noteId}", show)') },
  ],
  [
    'in a file with a byte-order mark and CRLF',
    {
      'a.py':
        `\uFEFF${flask('@app.get("/notes/<note_id>")\ndef show(note_id):\n    pass')}`.replaceAll(
          '\n',
          '\r\n',
        ),
    },
  ],
])('finds a route %s', async (_name, files) => {
  expect(await judge(files)).toMatchObject({ result: 'valid', errors: [], undecided: [] });
});

test.each([
  ['a string', { 'a.js': express(`console.log("app.get('/notes/:noteId', show)")`) }],
  ['a block comment', { 'a.js': express("/* app.get('/notes/:noteId', show) */") }],
  [
    'a docstring',
    { 'a.py': flask('"""\n@app.get("/notes/<note_id>")\ndef show(note_id): pass\n"""') },
  ],
  ['a dead branch', { 'a.js': express("if (false) app.get('/notes/:noteId', show)") }],
  [
    "a client's request",
    { 'a.js': express("import axios from 'axios';\naxios.get('/notes/:noteId', {})") },
  ],
  ['a "not found" page', { 'a.js': express("app.all('*', notFound)") }],
  [
    'a router under another prefix',
    { 'a.js': express("app.use('/api/v2', express.Router().get('/notes/:noteId', show))") },
  ],
  [
    'a Go handler that refuses the method',
    {
      'a.go': go(`http.HandleFunc("/notes/{noteId}", func(w http.ResponseWriter, r *http.Request) {
        if r.Method != http.MethodDelete { w.WriteHeader(http.StatusMethodNotAllowed) }
      })`),
    },
  ],
])('does not take %s for the handler', async (_name, files) => {
  expect((await judge(files)).result).toBe('invalid');
});

test.each([
  [
    'a path that is decided at run time',
    { 'a.js': express('app.get(process.env.ROUTE, show)') },
    /run time/,
  ],
  [
    'a syntax error',
    { 'a.js': express("app.get('/notes/:noteId', show);\nconst = ;") },
    /syntax error/,
  ],
  ['another framework', { 'a.py': 'from django.urls import path\n' }, /routes of django/],
  ['another language', { 'a.rb': "get '/notes/:noteId' do\nend\n" }, /It reads Express/],
])('answers unknown for %s', async (_name, files, reason) => {
  const { result, undecided } = await judge(files);
  expect(result).toBe('unknown');
  expect(JSON.stringify(undecided)).toMatch(reason);
});

test('names a path parameter that the code calls something else', async () => {
  expect(await judge({ 'a.js': express("app.get('/notes/:id', show)") })).toMatchObject({
    result: 'invalid',
    errors: [{ file: 'a.js', line: 3, message: expect.stringMatching(/"noteId".*"id"/) }],
  });
});

test('passes a router that nothing mounts as one file, but not as part of the whole', async () => {
  const { hub, validate } = await withSpec({
    'openapi.yaml': NOTES_API,
    'app.js': express(''),
    'notes.js':
      "const router = require('express').Router();\nrouter.get('/notes/:noteId', show);\n",
  });
  expect(await validate('notes.js', READING)).toMatchObject({
    result: 'valid',
    warnings: [{ message: expect.stringContaining('nothing that mounts') }],
  });
  const { specs } = await hub.call('check_specs', {});
  expect(specs[0].checked).toContainEqual(
    expect.objectContaining({ path: READING, result: 'unknown' }),
  );
});

test('counts no route of a test or a dependency', async () => {
  const mock = express("app.get('/notes/:noteId', show)");
  const { hub } = await withSpec({
    'openapi.yaml': NOTES_API,
    'app.js': express(''),
    'test/server.js': mock,
    'node_modules/other/index.js': mock,
  });
  expect((await hub.call('check_specs', {})).specs[0]).toMatchObject({ covered: 0, total: 5 });
});

test('refuses a file that is missing, and suggests the one that is there', async () => {
  const { validate } = await withSpec({ 'openapi.yaml': NOTES_API, 'src/notes.js': express('') });
  expect(await refusal(validate('src/note.js', READING))).toMatchObject({
    code: 'FILE_NOT_FOUND',
    message: expect.stringContaining('src/notes.js'),
  });
});
