import type { SgNode } from '@ast-grep/napi';
import { kindOf, lineOf, partsOf, type SourceFile } from './syntax.ts';
import { bind, imported, member, nameAt, named, sequence, type Term } from './terms.ts';

const unquoted = (node: SgNode | null | undefined) =>
  node?.text().replace(/^['"]|['"]$/g, '') ?? '';

export function translateImport(statement: SgNode): Term {
  const [clause] = partsOf(statement);
  const module = imported(unquoted(statement.field('source') ?? clause?.field('source')));
  const bindings = partsOf(clause).flatMap((part) => {
    if (kindOf(part) === 'identifier') return bind(nameAt(part), member(module, 'default'), 'lazy');
    if (kindOf(part) === 'namespace_import') {
      return partsOf(part).map((name) => bind(nameAt(name), module, 'lazy'));
    }
    if (kindOf(part) !== 'named_imports') return [];
    return specifiersIn(part).map(({ name, alias }) =>
      bind(named(alias), member(module, name), 'lazy'),
    );
  });
  return sequence(bindings);
}

export function translateExport(statement: SgNode, translate: (node: SgNode) => Term): Term {
  const exportAs = (name: string, value: Term) =>
    bind(member(named('exports'), name, lineOf(statement)), value, 'lazy');
  const source = statement.field('source');
  const module = source && imported(unquoted(source));
  const declaration = statement.field('declaration');
  const [first] = partsOf(statement);

  if (declaration || (!module && kindOf(first) !== 'export_clause')) {
    const isDefault = statement.children().some((child) => kindOf(child) === 'default');
    if (declaration) {
      const names = declaredNames(declaration);
      const exports = names.map((name) => exportAs(isDefault ? 'default' : name, named(name)));
      return sequence([translate(declaration), ...exports]);
    }
    const value = statement.field('value') ?? first;
    if (!value) return sequence([]);
    return bind(member(named('exports'), 'default'), translate(value), 'assign');
  }
  if (module && kindOf(first) === 'namespace_export')
    return exportAs(unquoted(partsOf(first)[0]), module);
  if (module && kindOf(first) !== 'export_clause') return { kind: 'include', module };
  const exports = specifiersIn(first).map(({ name, alias }) =>
    exportAs(alias, module ? member(module, name) : named(name)),
  );
  return sequence(exports);
}

function specifiersIn(clause: SgNode | undefined) {
  return partsOf(clause).map((specifier) => ({
    name: unquoted(specifier.field('name')),
    alias: unquoted(specifier.field('alias') ?? specifier.field('name')),
  }));
}

function declaredNames(declaration: SgNode): string[] {
  const declarators = partsOf(declaration).filter((part) => kindOf(part) === 'variable_declarator');
  return (declarators.length > 0 ? declarators : [declaration]).flatMap((declarator) => {
    const name = declarator.field('name');
    if (kindOf(name) !== 'object_pattern') return name?.text() ?? [];
    return partsOf(name).map((part) => (part.field('value') ?? part).text());
  });
}

/** What a module declares and exports: the local name for each exported one. */
export function exportedNames({ root }: SourceFile): Map<string, string> {
  const statements = partsOf(root).filter(
    (node) => kindOf(node) === 'export_statement' && !node.field('source'),
  );
  const pairs = statements.flatMap((statement): [string, string][] => {
    const declaration = statement.field('declaration');
    if (declaration) return declaredNames(declaration).map((name) => [name, name]);
    const clause = partsOf(statement).find((part) => kindOf(part) === 'export_clause');
    return specifiersIn(clause).map(({ name, alias }) => [alias, name]);
  });
  return new Map(pairs);
}
