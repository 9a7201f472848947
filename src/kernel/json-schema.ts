import * as z from 'zod';

declare module 'zod' {
  interface GlobalMeta {
    /** The few words about a field that MCP clients see; descriptions would cost too many tokens. */
    hint?: string;
    /** Accepted, but left out of the MCP schema. */
    unlisted?: boolean;
    /** The MCP schema gives this object's type, but not its properties. */
    opaque?: boolean;
    /** An empty string here is a value, not a model's way of leaving the field out. */
    verbatim?: boolean;
  }
}

/** The parts of JSON Schema that Baton's own schemas use. */
export interface JsonSchema extends z.GlobalMeta {
  type?: string | string[];
  properties?: Record<string, JsonSchema>;
  additionalProperties?: JsonSchema | boolean;
  required?: string[];
  items?: JsonSchema;
  enum?: unknown[];
  anyOf?: JsonSchema[];
  default?: unknown;
}

const converted = new WeakMap<z.ZodType, JsonSchema>();

/** What a schema accepts, as JSON Schema. */
export function inputJsonSchema(schema: z.ZodType): JsonSchema {
  let result = converted.get(schema);
  if (!result) {
    const { $schema, ...rest } = z.toJSONSchema(schema, { io: 'input', unrepresentable: 'any' });
    result = rest as JsonSchema;
    converted.set(schema, result);
  }
  return result;
}
