// The build replaces this module with the values that it exports, so they must be plain JSON.
import type { Operation } from '../../engine/operation.ts';
import { loadAllOperations } from '../../hub.ts';
import { inputJsonSchema, type JsonSchema } from '../../kernel/json-schema.ts';

const operations = await loadAllOperations();

export const TOOL_LISTS = {
  all: operations.filter(({ tool }) => tool !== undefined).map(describeTool),
  worker: operations.filter(({ tool }) => tool === 'worker').map(describeTool),
};

function describeTool({ name, description, input, role }: Operation) {
  return {
    name,
    description,
    inputSchema: { properties: {}, ...advertise(inputJsonSchema(input)), type: 'object' as const },
    ...(role === 'viewer' && { annotations: { readOnlyHint: true } }),
  };
}

type Advertised = { [keyword: string]: string | string[] | Advertised };

/**
 * The subset of JSON Schema that every client accepts, in as few tokens as will do: types, enums and
 * what is required. Bounds are left to Baton's own errors, which can explain them.
 */
function advertise(declared: JsonSchema): Advertised {
  const schema = { ...declared.anyOf?.find(({ type }) => type !== 'null'), ...declared };
  const type = [schema.type ?? 'string'].flat().find((name) => name !== 'null') ?? 'string';
  const listed = Object.entries(schema.properties ?? {}).filter(([, field]) => !field.unlisted);
  const required = schema.required?.filter((name) => listed.some(([key]) => key === name));
  const isDetailed = listed.length > 0 && !schema.opaque;
  return {
    type,
    ...(schema.hint && { description: schema.hint }),
    ...(schema.enum && type === 'string' && { enum: schema.enum.map(String) }),
    ...(type === 'array' && { items: advertise(schema.items ?? {}) }),
    ...(isDetailed && {
      properties: Object.fromEntries(listed.map(([name, field]) => [name, advertise(field)])),
    }),
    ...(isDetailed && required?.length && { required }),
  };
}
