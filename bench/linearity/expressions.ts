import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import ts from 'typescript';

const ROOT = join(import.meta.dirname, '../..');

export interface Expression {
  file: string;
  pattern: RegExp;
}

/** Every regular expression in the product: written out, built as its file loads, or built in a call. */
export async function findExpressions(): Promise<Expression[]> {
  const files = ['src', 'web/src']
    .flatMap((folder) =>
      readdirSync(join(ROOT, folder), { recursive: true, encoding: 'utf8' }).map(
        (path) => `${folder}/${path}`,
      ),
    )
    .filter((file) => /\.tsx?$/.test(file))
    .map((file) => ({ file, text: readFileSync(join(ROOT, file), 'utf8') }));
  const builders = files.filter(({ text }) => /new RegExp\(|anyOf\(/.test(text));
  return [
    ...files.flatMap(({ file, text }) => writtenIn(file, text)),
    ...(await builtOnLoading(builders.map(({ file }) => file))),
  ];
}

function writtenIn(file: string, text: string): Expression[] {
  const found: Expression[] = [];
  const visit = (node: ts.Node): void => {
    if (ts.isRegularExpressionLiteral(node) && !isOnlyAPart(node, text)) {
      const end = node.text.lastIndexOf('/');
      found.push({ file, pattern: new RegExp(node.text.slice(1, end), node.text.slice(end + 1)) });
    } else if (ts.isNewExpression(node) && node.expression.getText() === 'RegExp') {
      const [source, flags] = node.arguments ?? [];
      if (source && ts.isTemplateExpression(source) && ts.findAncestor(node, ts.isFunctionLike)) {
        // What a call fills in is a word, or a choice of words.
        const pieces = [source.head, ...source.templateSpans.map(({ literal }) => literal)];
        const filled = pieces.map((piece) => piece.text).join('word');
        found.push({ file, pattern: new RegExp(filled, flags?.getText().slice(1, -1)) });
      }
    }
    ts.forEachChild(node, visit);
  };
  visit(ts.createSourceFile(file, text, ts.ScriptTarget.Latest, true));
  return found;
}

/** A constant of which only the source is used is measured in the expression that it goes into. */
function isOnlyAPart({ parent }: ts.Node, text: string): boolean {
  if (!ts.isVariableDeclaration(parent)) return false;
  const name = parent.name.getText();
  const wholeUses = text.match(new RegExp(`\\b${name}\\b(?!\\.source)`, 'g'));
  return text.includes(`${name}.source`) && wholeUses?.length === 1;
}

async function builtOnLoading(files: string[]): Promise<Expression[]> {
  const found: Expression[] = [];
  const original = RegExp;
  globalThis.RegExp = new Proxy(original, {
    construct(_target, [source, flags]) {
      const pattern = new original(source, flags);
      const callers = new Error().stack?.split('\n').slice(2) ?? [];
      const own = callers.map((line) => files.find((file) => line.includes(join(ROOT, file))));
      const file = own[0] && own.findLast(Boolean);
      if (file) found.push({ file, pattern });
      return pattern;
    },
  });
  try {
    for (const file of files) await import(pathToFileURL(join(ROOT, file)).href);
  } finally {
    globalThis.RegExp = original;
  }
  return found;
}
