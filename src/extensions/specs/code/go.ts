import type { SgNode } from '@ast-grep/napi';
import { descendants, kindOf, lineOf, partsOf } from './syntax.ts';
import {
  type Binding,
  bind,
  effects,
  type FunctionTerm,
  imported,
  literal,
  member,
  NOTHING,
  nameAt,
  named,
  once,
  type RecordField,
  sequence,
  type Term,
  translator,
  type Unit,
} from './terms.ts';

const inner = (node: SgNode) => translate(partsOf(node)[0]);
const field = (node: SgNode, name: string) => translate(node.field(name));
const text = (node: SgNode) => literal(node.text().slice(1, -1), lineOf(node));

const translate: (node: SgNode | null | undefined) => Term = translator(
  {
    identifier: nameAt,
    type_identifier: nameAt,
    package_identifier: nameAt,
    interpreted_string_literal: text,
    raw_string_literal: text,
    int_literal: (node) => literal(Number(node.text()), lineOf(node)),
    parenthesized_expression: inner,
    expression_statement: inner,
    literal_element: inner,
    pointer_type: inner,
    unary_expression: inner,
    qualified_type: (node) => member(field(node, 'package'), node.field('name')?.text() ?? ''),
    selector_expression: (node) =>
      member(field(node, 'operand'), node.field('field')?.text() ?? '', lineOf(node)),
    call_expression: (node) => ({
      kind: 'call',
      callee: field(node, 'function'),
      args: partsOf(node.field('arguments')).map(translate),
      named: [],
      line: lineOf(node),
    }),
    binary_expression: (node) => {
      const parts = partsOf(node).map(translate);
      return node.field('operator')?.text() === '+' ? { kind: 'join', parts } : effects(parts);
    },
    expression_list: (node) =>
      partsOf(node).length === 1
        ? inner(node)
        : { kind: 'list', items: partsOf(node).map(translate) },
    composite_literal: composite,
    literal_value: (node) => {
      const entries = entriesOf(node);
      return entries.length > 0
        ? { kind: 'record', entries, spreads: [] }
        : { kind: 'list', items: partsOf(node).map(translate) };
    },
    short_var_declaration: (node) => bind(field(node, 'left'), field(node, 'right'), 'declare'),
    assignment_statement: (node) =>
      bind(
        field(node, 'left'),
        node.field('operator')?.text() === '=' ? field(node, 'right') : NOTHING,
        'assign',
      ),
    var_spec: (node) => variables(node, 'declare'),
    const_spec: (node) => variables(node, 'declare'),
    type_spec: (node) =>
      bind(
        field(node, 'name'),
        { kind: 'class', bases: [], decorators: [], members: [] },
        'declare',
      ),
    import_spec: (node) => {
      const path = node.field('path')?.text().slice(1, -1) ?? '';
      const name = node.field('name')?.text() ?? path.replace(/\/v\d+$/, '').replace(/^.*\//, '');
      return bind(named(name), imported(path), 'lazy');
    },
    func_literal: functionOf,
    function_declaration: (node) => bind(field(node, 'name'), functionOf(node), 'declare'),
    method_declaration: (node) => {
      const type = translate(partsOf(node.field('receiver'))[0]?.field('type'));
      return bind(member(type, node.field('name')?.text() ?? ''), functionOf(node), 'assign');
    },
    block: (node) => sequence([...partsOf(node).map(translate), NOTHING], true),
    if_statement: (node) =>
      effects(
        node.field('condition')?.text() === 'false'
          ? [field(node, 'alternative')]
          : partsOf(node).map(translate),
      ),
    for_statement: (node) => {
      const [clause] = partsOf(node);
      if (!clause || kindOf(clause) !== 'range_clause')
        return effects(partsOf(node).map(translate));
      const [index, item] = partsOf(clause.field('left')).map(translate);
      const body = sequence([bind(index ?? NOTHING, NOTHING, 'declare'), field(node, 'body')]);
      return { kind: 'each', target: item ?? NOTHING, items: field(clause, 'right'), body };
    },
    return_statement: (node) => ({ kind: 'return', value: inner(node) }),
  },
  /^(comment|package_clause|\w+_type)$/,
);

export function translateGo(root: SgNode): Unit {
  const unit: Unit = { declarations: [], statements: [] };
  for (const node of partsOf(root)) {
    if (kindOf(node) === 'method_declaration') unit.statements.push(translate(node));
    else if (/^(var|const)_declaration$/.test(kindOf(node))) {
      // Go orders these by what they need, whichever file they are in.
      const specs = descendants(node, 'var_spec', 'const_spec').filter(
        (spec) => !spec.inside({ rule: { kind: 'func_literal' } }),
      );
      unit.declarations.push(...specs.map((spec) => variables(spec, 'lazy')));
    } else unit.declarations.push(translate(node));
  }
  return unit;
}

function variables(spec: SgNode, mode: Binding['mode']): Term {
  const values = partsOf(spec.field('value'));
  const zero: Term = {
    kind: 'call',
    callee: field(spec, 'type'),
    args: [],
    named: [],
    line: lineOf(spec),
  };
  const names = spec.fieldChildren('name').filter((name) => name.isNamed());
  return sequence(
    names.map((name, index) =>
      bind(nameAt(name), values[index] ? translate(values[index]) : zero, mode),
    ),
  );
}

function entriesOf(body: SgNode | null): RecordField[] {
  return partsOf(body)
    .filter((element) => kindOf(element) === 'keyed_element')
    .map((element) => {
      const [key, value] = partsOf(element);
      return {
        key: literal(key?.text().replaceAll('"', '') ?? ''),
        value: translate(value),
        line: lineOf(element),
      };
    });
}

/** A struct is made as if its type were called with its fields. */
function composite(node: SgNode): Term {
  if (!/^(type_identifier|qualified_type)$/.test(kindOf(node.field('type'))))
    return field(node, 'body');
  return {
    kind: 'call',
    callee: field(node, 'type'),
    args: [],
    named: entriesOf(node.field('body')),
    line: lineOf(node),
  };
}

function functionOf(node: SgNode): FunctionTerm {
  const parameters = partsOf(node.field('parameters')).flatMap((declaration) =>
    declaration
      .fieldChildren('name')
      .filter((name) => name.isNamed())
      .map((name) => ({ target: nameAt(name), type: field(declaration, 'type') })),
  );
  const receiver = partsOf(node.field('receiver'))[0]?.field('name')?.text();
  return {
    kind: 'function',
    name: node.field('name')?.text() ?? '',
    receiver,
    parameters,
    body: once(() => field(node, 'body')),
    syntax: node,
  };
}
