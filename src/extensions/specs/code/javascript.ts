import type { SgNode } from '@ast-grep/napi';
import { translateExport, translateImport } from './javascript-modules.ts';
import { kindOf, lineOf, partsOf } from './syntax.ts';
import {
  bind,
  type ClassTerm,
  effects,
  FIELDS,
  type FunctionTerm,
  literal,
  member,
  NOTHING,
  nameAt,
  named,
  once,
  type Parameter,
  type RecordField,
  sequence,
  type Term,
  translator,
  type Unit,
} from './terms.ts';

const inner = (node: SgNode) => translate(partsOf(node)[0]);
const field = (node: SgNode, name: string) => translate(node.field(name));
const declared = (node: SgNode, value: Term) => bind(field(node, 'name'), value, 'declare');

const translate: (node: SgNode | null | undefined) => Term = translator(
  {
    identifier: nameAt,
    type_identifier: nameAt,
    this: nameAt,
    shorthand_property_identifier: nameAt,
    shorthand_property_identifier_pattern: nameAt,
    string: (node) => literal(node.text().slice(1, -1), lineOf(node)),
    string_fragment: (node) => literal(node.text()),
    number: (node) => literal(Number(node.text()), lineOf(node)),
    true: () => literal(true),
    false: () => literal(false),
    template_string: (node) => ({ kind: 'join', parts: partsOf(node).map(translate) }),
    template_substitution: inner,
    parenthesized_expression: inner,
    await_expression: inner,
    as_expression: inner,
    satisfies_expression: inner,
    non_null_expression: inner,
    expression_statement: inner,
    decorator: inner,
    computed_property_name: inner,
    generic_type: inner,
    assignment_pattern: inner,
    object_assignment_pattern: inner,
    nested_type_identifier: (node) =>
      member(field(node, 'module'), node.field('name')?.text() ?? ''),
    member_expression: (node) => {
      const property = node.field('property') ?? node;
      return member(field(node, 'object'), property.text(), lineOf(property));
    },
    subscript_expression: (node) => ({
      kind: 'member',
      owner: field(node, 'object'),
      key: field(node, 'index'),
      line: lineOf(node),
    }),
    call_expression: (node) => call(node, 'function'),
    new_expression: (node) => call(node, 'constructor'),
    binary_expression: binary,
    ternary_expression: (node) =>
      sequence([
        field(node, 'condition'),
        { kind: 'either', options: [field(node, 'consequence'), field(node, 'alternative')] },
      ]),
    array: (node) => ({ kind: 'list', items: partsOf(node).map(translate) }),
    array_pattern: (node) => ({ kind: 'list', items: partsOf(node).map(translate) }),
    object: record,
    object_pattern: record,
    assignment_expression: (node) => bind(field(node, 'left'), field(node, 'right'), 'assign'),
    variable_declarator: (node) => {
      const value = field(node, 'value');
      return bind(field(node, 'name'), value, value.kind === 'import' ? 'lazy' : 'declare');
    },
    arrow_function: (node) => functionOf(node, undefined),
    function_expression: (node) => functionOf(node, 'this'),
    method_definition: (node) => functionOf(node, 'this'),
    function_declaration: (node) => declared(node, functionOf(node, 'this')),
    class: classOf,
    class_declaration: (node) => declared(node, classOf(node)),
    abstract_class_declaration: (node) => declared(node, classOf(node)),
    enum_declaration: (node) => declared(node, record(node.field('body'))),
    statement_block: (node) => sequence([...hoisted(node), NOTHING], true),
    if_statement: (node) =>
      effects(
        node.field('condition')?.text() === '(false)'
          ? [field(node, 'alternative')]
          : partsOf(node).map(translate),
      ),
    for_in_statement: (node) => ({
      kind: 'each',
      target: field(node, 'left'),
      items: node.field('operator')?.text() === 'of' ? field(node, 'right') : NOTHING,
      body: field(node, 'body'),
    }),
    return_statement: (node) => ({ kind: 'return', value: inner(node) }),
    import_statement: translateImport,
    export_statement: (node) => translateExport(node, translate),
  },
  /^(comment|regex|interface_declaration|ambient_declaration|type_.*)$/,
);

export function translateJavaScript(root: SgNode): Unit {
  return { declarations: [], statements: hoisted(root) };
}

function hoisted(block: SgNode): Term[] {
  const statements = partsOf(block);
  const isEarly = (node: SgNode) =>
    /^(import_statement|function_declaration)$/.test(kindOf(node.field('declaration') ?? node));
  return [...statements.filter(isEarly), ...statements.filter((node) => !isEarly(node))].map(
    translate,
  );
}

function call(node: SgNode, calleeField: string): Term {
  const callee = node.field(calleeField);
  const args = partsOf(node.field('arguments')).map(translate);
  if (
    kindOf(callee) === 'import' ||
    (kindOf(callee) === 'identifier' && callee?.text() === 'require')
  ) {
    return { kind: 'import', specifier: args[0] ?? NOTHING };
  }
  // In a chain of calls, the line that matters is that of the method's name.
  const line = lineOf(callee?.field('property') ?? node);
  return { kind: 'call', callee: translate(callee), args, named: [], line };
}

function binary(node: SgNode): Term {
  const parts = [field(node, 'left'), field(node, 'right')];
  const operator = node.field('operator')?.text();
  if (operator === '+') return { kind: 'join', parts };
  if (operator === '&&') return sequence(parts);
  return operator === '||' || operator === '??'
    ? { kind: 'fallback', options: parts }
    : effects(parts);
}

function record(node: SgNode | null): Term {
  const entries: RecordField[] = [];
  const spreads: Term[] = [];
  for (const part of partsOf(node)) {
    const key = part.field('key') ?? part.field('name') ?? part.field('left') ?? part;
    if (kindOf(part) === 'spread_element') spreads.push(inner(part));
    else {
      const isPlain = !/^(string|computed_property_name)$/.test(kindOf(key));
      const value = translate(part.field('value') ?? part);
      entries.push({
        key: isPlain ? literal(key.text()) : translate(key),
        value,
        line: lineOf(part),
      });
    }
  }
  return { kind: 'record', entries, spreads };
}

function functionOf(node: SgNode, receiver: string | undefined): FunctionTerm {
  const lone = node.field('parameter');
  const declarations = partsOf(node.field('parameters'));
  const parameters = declarations.map((parameter): Parameter => {
    const [type] = partsOf(parameter.field('type'));
    const isNamed = /type_identifier|generic_type/.test(kindOf(type));
    const fallback = parameter.field('value');
    return {
      target: field(parameter, 'pattern'),
      type: isNamed ? translate(type) : undefined,
      fallback: fallback ? translate(fallback) : undefined,
    };
  });
  const body = once((): Term => {
    // `constructor(private db: Db)` makes a field of its parameter.
    const kept = declarations
      .filter((parameter) =>
        parameter
          .children()
          .some((child) => /^(accessibility_modifier|readonly)$/.test(kindOf(child))),
      )
      .map((parameter) => parameter.field('pattern')?.text() ?? '')
      .map((name) => bind(member(named('this'), name), named(name), 'assign'));
    const decorators = declarations.flatMap(decoratorsOn);
    const result = field(node, 'body');
    const isBlock = kindOf(node.field('body')) === 'statement_block';
    return sequence([...kept, ...decorators, isBlock ? result : { kind: 'return', value: result }]);
  });
  const holder = node.parent();
  const name =
    node.field('name') ?? (kindOf(holder) === 'variable_declarator' ? holder?.field('name') : null);
  return {
    kind: 'function',
    name: name?.text() ?? '',
    receiver,
    parameters: lone ? [{ target: nameAt(lone) }] : parameters,
    body,
    syntax: node,
  };
}

function decoratorsOn(node: SgNode | null): Term[] {
  return partsOf(node)
    .filter((part) => kindOf(part) === 'decorator')
    .map(translate);
}

function classOf(node: SgNode): ClassTerm {
  const members: ClassTerm['members'] = [];
  const fields: Term[] = [];
  let decorators: Term[] = [];
  for (const part of partsOf(node.field('body'))) {
    const name = part.field('name')?.text() ?? '';
    if (kindOf(part) === 'decorator') decorators.push(translate(part));
    else if (kindOf(part) === 'method_definition') {
      members.push({ name, value: translate(part), decorators });
      decorators = [];
    } else if (part.field('value')) {
      const isStatic = part.children().some((child) => kindOf(child) === 'static');
      if (isStatic) members.push({ name, value: field(part, 'value'), decorators: [] });
      else fields.push(bind(member(named('this'), name), field(part, 'value'), 'assign'));
    }
  }
  const initializer: Term = {
    kind: 'function',
    name: FIELDS,
    receiver: 'this',
    parameters: [],
    body: () => sequence(fields),
    syntax: node,
  };
  const heritage = partsOf(node).find((part) => kindOf(part) === 'class_heritage');
  const holder = node.parent();
  return {
    kind: 'class',
    bases: partsOf(heritage).flatMap((clause) => clause.fieldChildren('value').map(translate)),
    decorators: [
      ...(kindOf(holder) === 'export_statement' ? decoratorsOn(holder) : []),
      ...decoratorsOn(node),
    ],
    members: [...members, { name: FIELDS, value: initializer, decorators: [] }],
  };
}
