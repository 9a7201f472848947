import { isRecord, unique } from '../../../kernel/collections.ts';
import { type Bundle, bundle } from './bundle.ts';
import { pointerKeys } from './data-files.ts';
import {
  brokenSpec,
  formatLocation,
  type Location,
  type ReadFile,
  type SpecDocument,
} from './document.ts';
import { dereference, keysOf, pathsUnder, treePart, valueAt } from './tree.ts';

const METHODS = ['get', 'put', 'post', 'delete', 'options', 'head', 'patch', 'trace'];

export interface ApiOperation {
  /** Such as `paths./users/{id}.get`. */
  path: string;
  method: string;
  template: string;
  operationId: unknown;
  /** The paths of its servers' URLs, such as `/api/v1`. */
  basePaths: string[];
  /** The keys of its responses, such as `200`, `4XX` and `default`. */
  responses: string[];
}

export interface OpenApiDocument extends SpecDocument {
  operations: ApiOperation[];
  locate(operation: ApiOperation): Location;
}

export async function openOpenApi(entry: string, read: ReadFile): Promise<OpenApiDocument> {
  const bundled = await bundle(entry, read);
  const { root } = bundled;
  if (!/^3\.[01](\.|$)/.test(String(root.openapi))) {
    const key = 'swagger' in root ? 'swagger' : 'openapi';
    const found = key in root ? `it says ${key}: ${root[key]}` : 'it has no "openapi" field';
    throw brokenSpec(bundled.locate([key]), `Baton reads OpenAPI 3.0 and 3.1, and ${found}`);
  }
  const operations = listOperations(root);
  const components = pathsUnder(root, ['components']).flatMap((path) =>
    pathsUnder(root, path.split('.')),
  );
  return {
    operations,
    locate: ({ template, method }) => bundled.locate(['paths', template, method.toLowerCase()]),
    outline: [...operations.map(({ path }) => path), ...components],
    find(path) {
      const keys = keysOf(root, path) ?? keysOfNickname(root, operations, path);
      if (!keys) return undefined;
      const isOperation =
        keys.length === 3 && keys[0] === 'paths' && METHODS.includes(keys[2] ?? '');
      return treePart(root, keys, isOperation ? withSharedParameters(root, keys) : undefined);
    },
    verify: () => verify(bundled),
  };
}

function recordAt(root: unknown, keys: string[]): Record<string, unknown> {
  const value = dereference(root, valueAt(root, keys));
  return isRecord(value) ? value : {};
}

function listOperations(root: Record<string, unknown>): ApiOperation[] {
  const templates = Object.keys(recordAt(root, ['paths'])).filter((key) => key.startsWith('/'));
  return templates.flatMap((template) => {
    const item = recordAt(root, ['paths', template]);
    return Object.keys(item)
      .filter((key) => METHODS.includes(key))
      .map((method) => {
        const operation = recordAt(root, ['paths', template, method]);
        return {
          path: `paths.${template}.${method}`,
          method: method.toUpperCase(),
          template,
          operationId: operation.operationId,
          basePaths: basePathsOf(operation.servers ?? item.servers ?? root.servers),
          responses: Object.keys(recordAt(root, ['paths', template, method, 'responses'])),
        };
      });
  });
}

function basePathsOf(servers: unknown): string[] {
  const paths = (Array.isArray(servers) ? servers : []).map((server) =>
    String(valueAt(server, ['url']) ?? '')
      .replace(/\{([^{}]*)\}/g, (whole, name) =>
        String(valueAt(server, ['variables', name, 'default']) ?? whole),
      )
      .replace(/^([^/]*\/\/)?[^/]*/, '')
      .replace(/(?<!\/)\/+$/, ''),
  );
  return unique(paths).filter(Boolean);
}

/** An operation by its id or as `POST /users`, a route by itself, or a schema by its bare name. */
function keysOfNickname(root: unknown, operations: ApiOperation[], given: string) {
  const named = operations.find(
    ({ operationId, method, template }) =>
      operationId === given || `${method} ${template}`.toLowerCase() === given.toLowerCase(),
  );
  if (named) return ['paths', named.template, named.method.toLowerCase()];
  return keysOf(root, `paths.${given}`) ?? keysOf(root, `components.schemas.${given}`);
}

/** Parameters that are declared once for a route apply to each of its operations. */
function withSharedParameters(root: unknown, keys: string[]): unknown {
  const operation = recordAt(root, keys);
  const shared = valueAt(root, [...keys.slice(0, 2), 'parameters']);
  if (!Array.isArray(shared)) return operation;
  const identify = (parameter: unknown) => {
    const resolved = dereference(root, parameter);
    return `${valueAt(resolved, ['in'])} ${valueAt(resolved, ['name'])}`;
  };
  const own = Array.isArray(operation.parameters) ? operation.parameters : [];
  const overridden = new Set(own.map(identify));
  const inherited = shared.filter((parameter) => !overridden.has(identify(parameter)));
  return { ...operation, parameters: [...inherited, ...own] };
}

/** These slips leave a spec's meaning clear, and many published specs have them. */
const LENIENT_RULES = {
  'array-without-items': 'warning',
  'duplicate-operation-id': 'warning',
  'invalid-security-scheme-properties': 'warning',
  'path-parameters-not-in-parameters': 'warning',
} as const;

async function verify({ root, remote, locate }: Bundle): Promise<string[]> {
  const { validate } = await import('@readme/openapi-parser');
  const result = await validate(structuredClone(root) as Parameters<typeof validate>[0], {
    resolve: { external: false, file: false },
    validate: { errors: { colorize: false, codeFrames: false }, rules: { openapi: LENIENT_RULES } },
  }).catch((error: unknown) => {
    if (!(error instanceof RangeError)) throw error;
    throw brokenSpec({ file: locate([]).file }, 'its references lead on too far to be followed');
  });
  if (!result.valid) {
    const message = result.errors[0]?.message ?? 'it is not valid OpenAPI';
    throw brokenSpec(locate(keysInMessage(root, message)), message);
  }
  return [
    ...remote.map(
      ({ reference, keys }) =>
        `${formatLocation(locate(keys))}: ${reference} is remote, and is not fetched.`,
    ),
    ...result.warnings.map(({ message }) => message),
  ];
}

/** The validator names places as JSON Pointers, or as `/paths/users/{id}/get` with no escapes. */
function keysInMessage(root: Record<string, unknown>, message: string): string[] {
  const place = /(?:^|[\s`#(])(\/[^\s`),]+)/.exec(message)?.[1] ?? '';
  const operation = listOperations(root).find(({ template, method }) =>
    place.startsWith(`/paths${template}/${method.toLowerCase()}`),
  );
  return operation
    ? ['paths', operation.template, operation.method.toLowerCase()]
    : pointerKeys(place);
}
