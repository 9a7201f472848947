import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { Ajv } from 'ajv';

/** The package's index would load every edition of the description, which is 400 MB. */
const FILE = createRequire(import.meta.url).resolve(
  '@octokit/openapi/generated/api.github.com.json',
);

const description = JSON.parse(readFileSync(FILE, 'utf8'));
const options = { strict: false, validateFormats: false };
const forBodies = new Ajv(options);
const forParameters = new Ajv({ ...options, coerceTypes: true });
const validators = new Map();

/** A fixed segment wins over a variable, as in `/issues/comments`. */
const ROUTES = Object.keys(description.paths)
  .map((template) => ({
    template,
    pattern: new RegExp(
      `^${template.replace(/\{([^}]+)\}/g, (_, name) => `(?<${name.replace(/\W/g, '_')}>[^/]+)`)}$`,
    ),
  }))
  .sort((a, b) => a.template.split('{').length - b.template.split('{').length);

function resolved(node) {
  if (Array.isArray(node)) return node.map(resolved);
  if (typeof node !== 'object' || node === null) return node;
  if (node.$ref) {
    const keys = node.$ref.split('/').slice(1);
    return resolved(keys.reduce((parent, key) => parent[key], description));
  }
  const entries = Object.entries(node).filter(([key]) => key !== 'nullable' || node.type);
  return Object.fromEntries(entries.map(([key, value]) => [key, resolved(value)]));
}

/** Stricter than the description in one way: a name that it does not list is a mistake. */
function compile(operation) {
  const parameters = resolved(operation.parameters ?? []);
  const body = resolved(operation.requestBody?.content['application/json'].schema);
  return {
    parameters: forParameters.compile({
      type: 'object',
      properties: Object.fromEntries(parameters.map(({ name, schema }) => [name, schema])),
      required: parameters.filter(({ required }) => required).map(({ name }) => name),
      additionalProperties: false,
    }),
    body: forBodies.compile(body ? { ...body, additionalProperties: false } : { type: 'null' }),
  };
}

/** Why GitHub's OpenAPI description does not allow the request. Empty if it does. */
export function problemsOf(method: string, url: URL, body: unknown): string[] {
  const verb = method.toLowerCase();
  const route = ROUTES.find(
    ({ template, pattern }) => pattern.test(url.pathname) && description.paths[template][verb],
  );
  if (!route) return [`${method} ${url.pathname} is no operation`];
  const name = `${method} ${route.template}`;
  if (!validators.has(name)) validators.set(name, compile(description.paths[route.template][verb]));
  const given = {
    parameters: {
      ...route.pattern.exec(url.pathname).groups,
      ...Object.fromEntries(url.searchParams),
    },
    body: body ?? null,
  };
  return Object.entries(validators.get(name)).flatMap(([part, validate]) =>
    validate(given[part]) ? [] : `${name}, ${part}: ${JSON.stringify(validate.errors)}`,
  );
}
