import { GAP } from '../code/values.ts';

/**
 * Every framework's paths are rewritten as templates in the manner of OpenAPI: `{id}` is a
 * parameter. Beyond that, `{id?}` is an optional one, `*` is any rest, and a `GAP` is unknown.
 */
export function fromColonSyntax(path: string): string {
  return path
    .replace(/\{\/:(\w+)\}/g, '/:$1?')
    .replace(/\{?\*\w*\}?|(?<!\w)\(\.\*\)/g, (rest, offset: number) =>
      /[\].+]/.test(path[offset - 1] ?? '') ? rest : '*',
    )
    .replace(
      /(?<![:\\]):(\w+)(?:\((?:[^()]|\([^()]*\))*\)|\{(?:[^{}]|\{[^{}]*\})*\})?(\??)/g,
      '{$1$2}',
    )
    .replace(/::|(?<!\\)\\+:/g, ':');
}

/** FastAPI's `{id:int}`, and Go's `{rest...}` and `{$}`. */
export function fromBraceSyntax(path: string): string {
  return path.replace('{$}', '').replace(/\{(\w+)(?::\w+|\.\.\.)\}/g, '{$1}');
}

/** Flask's `<int:id>`. */
export function fromAngleSyntax(path: string): string {
  return path.replace(/<(?:[^<>]*:)?(\w+)>/g, '{$1}');
}

export function joinPaths(...parts: string[]): string {
  const steps = parts.flatMap((part) => part.split('/')).filter(Boolean);
  return `/${steps.join('/')}`;
}

/** The paths that a template with optional parameters stands for. */
export function withoutOptions(template: string): string[] {
  const start = template.search(/\/?\{\w+\?\}/);
  if (start < 0) return [template];
  return [template.slice(0, start) || '/', ...withoutOptions(template.replace('?}', '}'))];
}

/** What is left to compare once the parameters' names are set aside. */
export function shapeOf(template: string): string {
  return joinPaths(template).replace(/\{[^{}]*\}/g, '{}');
}

export function parametersOf(template: string): string[] {
  return template.match(/(?<=\{)[^{}]*(?=\})/g) ?? [];
}

/** Whether a template that is partly unknown, or that ends in a wildcard, could stand for a path. */
export function mayCover(template: string, path: string): boolean {
  const [first = '', ...pieces] = shapeOf(template).split(new RegExp(`/?[${GAP}*]/?`));
  const last = pieces.pop();
  const shape = shapeOf(path);
  if (last === undefined) return shape === first;
  if (!shape.startsWith(first) || !shape.endsWith(last)) return false;
  let position = first.length;
  for (const piece of pieces) {
    position = shape.indexOf(piece, position);
    if (position < 0) return false;
    position += piece.length;
  }
  return position <= shape.length - last.length;
}

export function showTemplate(template: string): string {
  return template.replaceAll(GAP, '…');
}
