import { STATUS_CODES } from 'node:http';
import type { Call } from '../code/observer.ts';
import { once } from '../code/terms.ts';
import type { Tracer } from '../code/tracer.ts';
import { type Closure, contains, fieldOf, type Place, type Value } from '../code/values.ts';
import type { Route } from './table.ts';

export interface Status extends Place {
  code: number;
}

const fold = (name: string) => name.replace(/[^a-z]/gi, '').toLowerCase();

const codesByName = once(
  () =>
    new Map(Object.entries(STATUS_CODES).map(([code, name = '']) => [fold(name), Number(code)])),
);

/** Which argument is the status code, by the name of what is called. */
const STATUS_ARGUMENTS: [name: RegExp, index: number][] = [
  [/^(status|sendStatus|code|writeHead|throw|abort|WriteHeader|HTTPException)$/, 0],
  [/^(json|text|html|body|redirect|make_response|HttpException|\w*Response)$/, 1],
  [/^Error$/, 2],
  [/^Redirect$/, 3],
];

/** The status codes that are written in a route's handlers. Those of shared helpers are not its own. */
export function statusesOf(tracer: Tracer, route: Route): Status[] {
  const declared = codesIn(route.status).map(({ code, at = route }) => ({
    code,
    file: at.file,
    line: at.line,
  }));
  return [...declared, ...route.handlers.flatMap((handler) => statusesIn(tracer, handler))];
}

function statusesIn(tracer: Tracer, handler: Closure): Status[] {
  const statuses: Status[] = [];
  const note = (value: Value | undefined, usedAt?: Place) => {
    for (const { code, at } of codesIn(value)) {
      const place = [usedAt, at].find((candidate) => contains(handler, candidate));
      if (place) statuses.push({ code, ...place });
    }
  };
  tracer.traceWithin(handler, {
    onCall(call) {
      for (const value of statusArguments(call)) note(value, call.at);
      return undefined;
    },
    onAssign(owner, name, value, at) {
      if (owner.kind === 'opaque' && /^status(Code|_code)?$/.test(name)) note(value, at);
    },
    onReturn(value) {
      // Flask's `return body, 201`.
      if (value.kind === 'list' && handler.scope.file.endsWith('.py')) note(value.items[1]);
    },
  });
  return statuses;
}

function statusArguments({ callee, args, named }: Call): (Value | undefined)[] {
  const exception = /^@nestjs\/common\.(\w+)Exception$|^net\/http\.(NotFound)$/.exec(callee.path);
  const implied = codesByName().get(fold(exception?.[1] ?? exception?.[2] ?? ''));
  if (implied) return [{ kind: 'constant', value: implied }];
  const index = STATUS_ARGUMENTS.find(([name]) => name.test(callee.name))?.[1];
  if (index === undefined) return [];
  return [
    fieldOf(args[index], 'status') ?? args[index],
    fieldOf(named, 'status_code'),
    fieldOf(named, 'status'),
  ];
}

/** A number, a package's name for one such as `http.StatusCreated`, or a choice among those. */
function codesIn(value: Value | undefined): { code: number; at?: Place | undefined }[] {
  if (value?.kind === 'constant') {
    const code = value.value;
    return typeof code === 'number' && code >= 100 && code < 600 ? [{ code, at: value.at }] : [];
  }
  if (value?.kind !== 'opaque') return [];
  if (!value.isFromPackage) return value.path.endsWith('()') ? [] : value.inputs.flatMap(codesIn);
  const code =
    Number(/^HTTP_(\d{3})/.exec(value.name)?.[1]) ||
    codesByName().get(fold(value.name.replace(/^Status/, '')));
  return code && /status/i.test(value.path) ? [{ code, at: value.at }] : [];
}
