import type { ValidateFunction } from 'ajv';
import { messageOf } from '../../../kernel/errors.ts';
import { type Bundle, bundle } from './bundle.ts';
import { pointerKeys, toReference } from './data-files.ts';
import { brokenSpec, type ReadFile, type SpecDocument } from './document.ts';
import { keysOf, pathsUnder, treePart } from './tree.ts';

const CONTAINERS = ['properties', '$defs', 'definitions'];

export interface JsonSchemaDocument extends SpecDocument {
  /** A validator for the part at a path that `find` knows. */
  compile(path: string): Promise<ValidateFunction>;
}

export async function openJsonSchema(entry: string, read: ReadFile): Promise<JsonSchemaDocument> {
  const bundled = await bundle(entry, read);
  const { root } = bundled;
  const resolve = (path: string) =>
    [path, ...CONTAINERS.map((container) => `${container}.${path}`)]
      .map((candidate) => keysOf(root, candidate))
      .find(Boolean);
  return {
    outline: CONTAINERS.flatMap((container) => pathsUnder(root, [container])),
    find(path) {
      const keys = resolve(path);
      return keys && treePart(root, keys);
    },
    compile: (path) => compile(bundled, resolve(path) ?? []),
    verify: () => compile(bundled, []).then(() => []),
  };
}

async function compile({ root, locate }: Bundle, keys: string[]): Promise<ValidateFunction> {
  const { $schema, ...schema } = root;
  const ajv = await validatorFor(String($schema ?? ''), schema);
  if (!ajv) {
    const problem = `Baton reads drafts 6, 7, 2019-09 and 2020-12 of JSON Schema, not ${$schema}`;
    throw brokenSpec(locate(['$schema']), problem);
  }
  if (!ajv.validateSchema(schema)) {
    const { instancePath = '', message } = ajv.errors?.[0] ?? {};
    throw brokenSpec(locate(pointerKeys(instancePath)), `${instancePath} ${message}`);
  }
  try {
    return ajv.addSchema(schema, 'spec').compile({ $ref: `spec${toReference(keys)}` });
  } catch (error) {
    throw brokenSpec(
      { file: locate([]).file },
      `${messageOf(error)}. Baton fetches no remote $ref`,
    );
  }
}

async function validatorFor(dialect: string, schema: object) {
  // Keywords that Ajv does not know are annotations, as the standard says.
  const options = { strict: false, allErrors: true, logger: false } as const;
  const isOld = /draft-0[67]/.test(dialect) || (dialect === '' && 'definitions' in schema);
  let ajv: import('ajv').Ajv;
  if (isOld) ajv = new (await import('ajv')).Ajv(options);
  else if (dialect.includes('2019-09'))
    ajv = new (await import('ajv/dist/2019.js')).Ajv2019(options);
  else if (/draft-0[0-5]/.test(dialect)) return undefined;
  else ajv = new (await import('ajv/dist/2020.js')).Ajv2020(options);
  const { default: formats } = await import('ajv-formats');
  return formats.default(ajv);
}
