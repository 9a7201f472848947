import {
  type Block,
  getSchema,
  PrismaParser,
  printSchema,
  VisitorClassFactory,
} from '@mrleebo/prisma-ast';
import { messageOf } from '../../../kernel/errors.ts';
import { didYouMean } from '../../../kernel/text.ts';
import { brokenSpec, type ReadFile, type SpecDocument, textPart } from './document.ts';
import { valueAt } from './tree.ts';

const SCALARS = [
  'String',
  'Boolean',
  'Int',
  'BigInt',
  'Float',
  'Decimal',
  'DateTime',
  'Json',
  'Bytes',
];

export interface PrismaModel {
  name: string;
  /** The type of each field. */
  fields: Map<string, string>;
  /** The names under which the client takes `@@id` and `@@unique`, such as `userId_postId`. */
  compoundKeys: string[];
}

export interface PrismaDocument extends SpecDocument {
  models: Map<string, PrismaModel>;
}

type Named = Extract<Block, { type: 'model' | 'view' | 'type' | 'enum' }>;

export async function openPrisma(entry: string, read: ReadFile): Promise<PrismaDocument> {
  const text = read(entry);
  const blocks = parse(text, entry).filter((block): block is Named =>
    ['model', 'view', 'type', 'enum'].includes(block.type),
  );
  if (blocks.length === 0) throw brokenSpec({ file: entry, line: 1 }, 'it has no model or enum');
  const models = new Map(
    blocks.flatMap((block) =>
      block.type === 'enum' ? [] : [[block.name, toModel(block)] as const],
    ),
  );
  const named = (name = '') =>
    blocks.find((block) => block.name === name) ??
    blocks.find((block) => block.name.toLowerCase() === name.toLowerCase());
  return {
    models,
    outline: blocks.map(({ name }) => name),
    find(path) {
      if (path === '' || path === 'models') return textPart('', text);
      const [name, field, ...rest] = path
        .replace(/^(model|enum|view|type)s?[. ]/, '')
        .replace('.fields.', '.')
        .split('.');
      const block = named(name);
      if (!block || rest.length > 0) return undefined;
      if (field === undefined) {
        const types = [...(models.get(block.name)?.fields.values() ?? [])];
        const enums = blocks.filter((other) => other.type === 'enum' && types.includes(other.name));
        return textPart(block.name, print([block, ...enums]));
      }
      if (block.type === 'enum') return undefined;
      const properties = fieldsOf(block).filter((property) => property.name === field);
      return properties.length > 0
        ? textPart(`${block.name}.${field}`, print([{ ...block, properties }]))
        : undefined;
    },
    verify: async () => unknownTypes(blocks, entry),
  };
}

function parse(text: string, file: string): Block[] {
  const parser = new PrismaParser({ nodeLocationTracking: 'full' });
  const Visitor = VisitorClassFactory(parser);
  // The library's lexer takes a space at the end of a line together with the line break.
  const trimmed = text.replace(/.+/g, (line) => line.trimEnd());
  try {
    return getSchema(trimmed, { parser, visitor: new Visitor() }).list;
  } catch (error) {
    const token = parser.errors[0]?.token;
    const line = token?.startLine || text.trimEnd().split('\n').length;
    const found = token?.image.trim() ? `"${token.image}"` : 'the end of the line or file';
    throw brokenSpec(
      { file, line },
      token ? `Prisma's syntax does not allow ${found} here` : messageOf(error),
    );
  }
}

function print(list: Block[]): string {
  return printSchema({ type: 'schema', list }).trim();
}

function fieldsOf(block: Exclude<Named, { type: 'enum' }>) {
  return block.properties.filter((property) => property.type === 'field');
}

function toModel(block: Exclude<Named, { type: 'enum' }>): PrismaModel {
  const compoundKeys = block.properties.flatMap((property) => {
    if (property.type !== 'attribute' || !['id', 'unique'].includes(property.name)) return [];
    const values = property.args.map(({ value }) => value);
    const keyed = (key: string) =>
      valueAt(
        values.find((value) => valueAt(value, ['key']) === key),
        ['value'],
      );
    const fields = valueAt(keyed('fields') ?? values[0], ['args']);
    const joined = (Array.isArray(fields) ? fields : [])
      .map((field) => valueAt(field, ['name']) ?? field)
      .join('_');
    return String(keyed('name') ?? joined).replaceAll('"', '');
  });
  const types = fieldsOf(block).map(
    ({ name, fieldType }) =>
      [name, typeof fieldType === 'string' ? fieldType : fieldType.name] as const,
  );
  return { name: block.name, fields: new Map(types), compoundKeys };
}

/** Each suggestion is a search through all the types. */
const MOST_SUGGESTIONS = 20;

/** Only a warning: a schema may be spread over several files, and this may be one of them. */
function unknownTypes(blocks: Named[], file: string): string[] {
  const known = new Set([...SCALARS, ...blocks.map(({ name }) => name)]);
  return blocks
    .flatMap((block) => (block.type === 'enum' ? [] : fieldsOf(block)))
    .filter(({ fieldType: type }) => typeof type === 'string' && !known.has(type))
    .map(({ fieldType: type, location }, index) => {
      const advice = index < MOST_SUGGESTIONS ? didYouMean(String(type), known) : '';
      return `${file}:${location?.startLine}: the type ${type} is not defined in this file.${advice}`;
    });
}
