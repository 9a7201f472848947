import type { JsonSchema } from '../../src/kernel/json-schema.ts';
import { inlineCode, markdownTable } from '../../src/kernel/markdown.ts';

/** The forms that a value may take, with unions flattened and without null. */
function formsOf(schema: JsonSchema): JsonSchema[] {
  return (schema.anyOf?.flatMap(formsOf) ?? [schema]).filter(({ type }) => type !== 'null');
}

function describeType(schema: JsonSchema): string {
  const forms = formsOf(schema).map((form) => {
    if (form.enum) return form.enum.map((value) => inlineCode(String(value))).join(', ');
    if (form.type === 'array') return `list of ${describeType(form.items ?? {})}`;
    return [form.type ?? 'any'].flat().join(' or ');
  });
  return [...new Set(forms)].join(' or ');
}

function describeDefault({ default: value }: JsonSchema): string {
  const json = JSON.stringify(value);
  return value === undefined || ['[]', '{}', '""'].includes(json)
    ? ''
    : `Default: ${inlineCode(json)}.`;
}

/** A row for each field of an object, and below it for the fields of the objects in it. */
function rowsOf(schema: JsonSchema, path: string, depth: number): string[][] {
  return formsOf(schema).flatMap((form) => {
    if (form.items) return rowsOf(form.items, `${path}[]`, depth);
    if (typeof form.additionalProperties === 'object' && !form.properties) {
      return rowsOf(form.additionalProperties, `${path}.NAME`, depth);
    }
    return Object.entries(form.properties ?? {}).flatMap(([key, field]) => {
      const name = path ? `${path}.${key}` : key;
      const isRequired = form.required?.includes(key) && field.default === undefined;
      const meaning = [isRequired && '**Required.**', field.description, describeDefault(field)];
      const row = [inlineCode(name), describeType(field), meaning.filter(Boolean).join(' ')];
      return [row, ...(depth > 1 ? rowsOf(field, name, depth - 1) : [])];
    });
  });
}

export function fieldTable(schema: JsonSchema, heading: string, depth: number): string {
  const rows = rowsOf(schema, '', depth);
  return rows.length === 0 ? '' : markdownTable([heading, 'Type', 'Meaning'], rows);
}

/** The names of a result's fields, for each form that it may take. */
export function fieldNames(schema: JsonSchema): string {
  const forms = formsOf(schema).map(({ properties = {} }) =>
    Object.keys(properties).map(inlineCode).join(', '),
  );
  return forms.filter(Boolean).join('; or ');
}
