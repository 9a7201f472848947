import type { SgNode } from '@ast-grep/napi';
import { foldName } from '../../../kernel/text.ts';
import { exportedNames } from '../code/javascript-modules.ts';
import { descendants, firstSyntaxError, parseSource } from '../code/syntax.ts';
import { brokenSpec, type ReadFile, type SpecDocument, textPart } from './document.ts';

/** The module is parsed and never run. A part is an export, with the declarations that it uses. */
export async function openZod(entry: string, read: ReadFile): Promise<SpecDocument> {
  const text = read(entry);
  const file = parseSource(entry, text);
  if (file?.language !== 'javascript')
    throw brokenSpec({ file: entry }, 'a Zod spec must be a JavaScript or TypeScript module');
  const line = firstSyntaxError(file);
  if (line !== undefined) throw brokenSpec({ file: entry, line }, 'this is not valid TypeScript');

  const declarations = new Map<string, SgNode>();
  for (const statement of file.root.children()) {
    const declaration = statement.field('declaration') ?? statement;
    const declarators = declaration.children().filter((child) => child.is('variable_declarator'));
    for (const named of declaration.is('enum_declaration') ? [declaration] : declarators) {
      declarations.set(named.field('name')?.text() ?? '', statement);
    }
  }
  const exported = new Map([...exportedNames(file)].filter(([, local]) => declarations.has(local)));
  if (exported.size === 0)
    throw brokenSpec({ file: entry, line: 1 }, 'it exports no schema by name');
  return {
    outline: [...exported.keys()],
    find(path) {
      if (path === '' || (path === 'schemas' && !exported.has(path))) return textPart('', text);
      // `schemas.User` is how references are written, whether the export is `User` or `userSchema`.
      const wanted = path.replace(/^schemas\./, '');
      const isMeant = (name: string) => foldName(name) === foldName(`${wanted}Schema`);
      const name = exported.has(wanted) ? wanted : [...exported.keys()].find(isMeant);
      const local = exported.get(name ?? '');
      return name && local ? textPart(name, withDependencies(local, declarations)) : undefined;
    },
  };
}

function withDependencies(name: string, declarations: Map<string, SgNode>): string {
  const needed = new Set([declarations.get(name)]);
  // A set's iterator also visits what is added on the way.
  for (const statement of needed) {
    const used = statement
      ? descendants(statement, 'identifier', 'shorthand_property_identifier')
      : [];
    for (const identifier of used) needed.add(declarations.get(identifier.text()));
  }
  const inOrder = new Set([...declarations.values()].filter((statement) => needed.has(statement)));
  return [...inOrder].map((statement) => statement.text()).join('\n\n');
}
