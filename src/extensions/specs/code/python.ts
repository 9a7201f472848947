import type { SgNode } from '@ast-grep/napi';
import { kindOf, lineOf, partsOf } from './syntax.ts';
import {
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
  type Parameter,
  type RecordField,
  sequence,
  type Term,
  translator,
  type Unit,
} from './terms.ts';

const inner = (node: SgNode) => translate(partsOf(node)[0]);
const field = (node: SgNode, name: string) => translate(node.field(name));
const list = (node: SgNode): Term => ({ kind: 'list', items: partsOf(node).map(translate) });
const join = (node: SgNode): Term => ({
  kind: 'join',
  parts: partsOf(node)
    .filter((part) => !/^string_(start|end)$/.test(kindOf(part)))
    .map(translate),
});

const translate: (node: SgNode | null | undefined) => Term = translator(
  {
    identifier: nameAt,
    string: join,
    concatenated_string: join,
    // Doubled braces are how an f-string writes a path parameter.
    string_content: (node) => literal(node.text().replace(/([{}])\1/g, '$1'), lineOf(node)),
    interpolation: inner,
    integer: (node) => literal(Number(node.text()), lineOf(node)),
    true: () => literal(true),
    false: () => literal(false),
    parenthesized_expression: inner,
    await: inner,
    type: inner,
    decorator: inner,
    expression_statement: inner,
    attribute: (node) =>
      member(field(node, 'object'), node.field('attribute')?.text() ?? '', lineOf(node)),
    subscript: (node) => ({
      kind: 'member',
      owner: field(node, 'value'),
      key: field(node, 'subscript'),
      line: lineOf(node),
    }),
    call,
    binary_operator: (node) =>
      node.field('operator')?.text() === '+' ? join(node) : effects([list(node)]),
    boolean_operator: (node) => ({
      kind: node.field('operator')?.text() === 'or' ? 'fallback' : 'either',
      options: partsOf(node).map(translate),
    }),
    conditional_expression: (node) => {
      const [whenTrue, condition, whenFalse] = partsOf(node);
      return sequence([
        translate(condition),
        { kind: 'either', options: [translate(whenTrue), translate(whenFalse)] },
      ]);
    },
    list,
    tuple: list,
    set: list,
    expression_list: list,
    pattern_list: list,
    tuple_pattern: list,
    dictionary: (node) => ({
      kind: 'record',
      entries: partsOf(node).map((pair) => ({
        key: field(pair, 'key'),
        value: field(pair, 'value'),
        line: lineOf(pair),
      })),
      spreads: [],
    }),
    assignment: (node) => bind(field(node, 'left'), field(node, 'right'), 'declare'),
    lambda: functionOf,
    function_definition: define,
    class_definition: define,
    decorated_definition: define,
    if_statement: (node) =>
      effects(
        (node.field('condition')?.text() === 'False'
          ? node.fieldChildren('alternative')
          : partsOf(node)
        ).map(translate),
      ),
    for_statement: (node) => ({
      kind: 'each',
      target: field(node, 'left'),
      items: field(node, 'right'),
      body: field(node, 'body'),
    }),
    return_statement: (node) => ({ kind: 'return', value: inner(node) }),
    import_statement: (node) =>
      sequence(
        importedNames(node).map(({ name, alias }) => {
          const [top = ''] = name.split('.');
          return bind(named(alias ?? top), imported(alias ? name : top), 'lazy');
        }),
      ),
    import_from_statement: importFrom,
  },
  /^comment$/,
);

export function translatePython(root: SgNode): Unit {
  return { declarations: [], statements: partsOf(root).map(translate) };
}

function importedNames(statement: SgNode) {
  return statement.fieldChildren('name').map((node) => ({
    name: (node.field('name') ?? node).text(),
    alias: node.field('alias')?.text(),
  }));
}

function importFrom(statement: SgNode): Term {
  const module = imported(statement.field('module_name')?.text() ?? '');
  const names = importedNames(statement);
  if (names.length === 0) return { kind: 'include', module };
  return sequence(
    names.map(({ name, alias }) => bind(named(alias ?? name), member(module, name), 'lazy')),
  );
}

function call(node: SgNode): Term {
  const args: Term[] = [];
  const keywords: RecordField[] = [];
  for (const part of partsOf(node.field('arguments'))) {
    const keyword = kindOf(part) === 'keyword_argument' && part.field('name')?.text();
    if (keyword)
      keywords.push({ key: literal(keyword), value: field(part, 'value'), line: lineOf(part) });
    else args.push(translate(part));
  }
  return {
    kind: 'call',
    callee: field(node, 'function'),
    args,
    named: keywords,
    line: lineOf(node),
  };
}

function define(node: SgNode): Term {
  const { name, value } = definitionOf(node);
  return bind(named(name), value, 'declare');
}

/** A decorator is a call that takes the definition, and whose result takes its place. */
function definitionOf(node: SgNode): { name: string; value: Term } {
  const definition = node.field('definition') ?? node;
  const plain =
    kindOf(definition) === 'class_definition' ? classOf(definition) : functionOf(definition);
  const value = partsOf(node)
    .filter((part) => kindOf(part) === 'decorator' && !/^@(static|class)method/.test(part.text()))
    .reduceRight(
      (decorated: Term, decorator): Term => ({
        kind: 'call',
        callee: translate(decorator),
        args: [decorated],
        named: [],
        line: lineOf(decorator),
      }),
      plain,
    );
  return { name: definition.field('name')?.text() ?? '', value };
}

function functionOf(node: SgNode): FunctionTerm {
  const declared = partsOf(node.field('parameters'));
  const receiver = declared[0]?.text().match(/^(self|cls)$/)?.[0];
  const parameters = declared.slice(receiver ? 1 : 0).map((parameter): Parameter => {
    const [type, fallback] = ['type', 'value'].map((name) =>
      parameter.field(name) ? field(parameter, name) : undefined,
    );
    return { target: translate(partsOf(parameter)[0] ?? parameter), type, fallback };
  });
  const body = once(
    (): Term =>
      kindOf(node) === 'lambda'
        ? { kind: 'return', value: field(node, 'body') }
        : field(node, 'body'),
  );
  return {
    kind: 'function',
    name: node.field('name')?.text() ?? '',
    receiver,
    parameters,
    body,
    syntax: node,
  };
}

function classOf(node: SgNode): Term {
  const members = partsOf(node.field('body')).flatMap((statement) => {
    if (kindOf(statement).endsWith('_definition'))
      return { ...definitionOf(statement), decorators: [] };
    const assignment = kindOf(statement) === 'assignment' ? statement : partsOf(statement)[0];
    if (!assignment || kindOf(assignment) !== 'assignment') return [];
    const value = assignment.field('right') ? field(assignment, 'right') : NOTHING;
    return { name: assignment.field('left')?.text() ?? '', value, decorators: [] };
  });
  return {
    kind: 'class',
    bases: partsOf(node.field('superclasses')).map(translate),
    decorators: [],
    members,
  };
}
