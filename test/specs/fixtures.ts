import { readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { newProject } from '../support/project.ts';

const FIXTURES = fileURLToPath(new URL('../fixtures/specs', import.meta.url));

/** The API that every fixture app serves. */
export const NOTES_API = readFileSync(join(FIXTURES, 'openapi.yaml'), 'utf8');

export function filesOfApp(name: string): Record<string, string> {
  const folder = join(FIXTURES, name);
  const paths = readdirSync(folder, { recursive: true }).filter((path) =>
    statSync(join(folder, path)).isFile(),
  );
  return Object.fromEntries(paths.map((path) => [path, readFileSync(join(folder, path), 'utf8')]));
}

/** A project in which the first of `files` is a registered spec. */
export async function withSpec(files, { database, lock } = {}) {
  const project = newProject({ database, files });
  const hub = await project.hub();
  const register = (spec_path, fields = {}) => hub.call('register_spec', { spec_path, ...fields });
  await register(Object.keys(files)[0], { lock });
  return {
    project,
    hub,
    register,
    get: (path, fields = {}) => hub.call('get_spec', { path, ...fields }),
    validate: (file_path, spec_path) => hub.call('validate_against_spec', { file_path, spec_path }),
  };
}

/** The number of the first line that contains `text`. */
export function lineWith(source: string, text: string) {
  return source.split('\n').findIndex((line) => line.includes(text)) + 1;
}
