import { unique } from '../../../kernel/collections.ts';
import { GAP } from '../code/values.ts';
import { formatLocation } from '../formats/document.ts';
import type { ApiOperation, OpenApiDocument } from '../formats/openapi.ts';
import { FRAMEWORK_NAMES, type Survey, surveyRoutes } from '../routes/index.ts';
import { ANY_METHOD, type Route } from '../routes/table.ts';
import { joinPaths, mayCover, parametersOf, shapeOf, showTemplate } from '../routes/templates.ts';
import { type ConformanceFinding, type Findings, noFindings, type Result } from './findings.ts';
import type { Subject } from './subject.ts';

interface Case {
  subject: Subject;
  document: OpenApiDocument;
  survey: Survey;
  /** The routes that the subject's files have a part in. */
  routes: Route[];
  /** The base paths that the code serves under. Without any, a proxy is taken to add them. */
  basesInUse: string[];
}

interface OperationResult {
  result: Result;
  route?: Route | undefined;
  message?: string;
}

export function checkRoutes(document: OpenApiDocument, subject: Subject): Findings {
  const found = noFindings(
    'Bodies, query and header parameters, and authentication.',
    'Status codes that are computed, or set by middleware or shared helpers.',
  );
  const survey = surveyRoutes(subject.sources, subject.files);
  const files = new Set(subject.files);
  const routes = survey.routes.filter((route) => route.files.some((file) => files.has(file)));
  const basesInUse = unique(
    document.operations.flatMap((operation) =>
      operation.basePaths.filter((base) =>
        routes.some((route) => isAt(route, [joinPaths(base, operation.template)])),
      ),
    ),
  );
  const given: Case = { subject, document, survey, routes, basesInUse };

  for (const operation of operationsToCheck(given))
    record(found, given, operation, judge(given, operation));
  found.warnings.push(
    ...routes
      .filter((route) => isUndocumented(document, route))
      .map((route) => at(route, `${nameOf(route)} is not in the spec.`)),
  );
  if (found.checked.length === 0) {
    const reason = subject.path
      ? `${subject.path} is no operation, and only operations are checked.`
      : `No operation of the spec has a route in ${subject.label}. Name the one that should.`;
    found.undecided.push({ file: subject.specFile, message: reason });
  }
  if (found.checked.some(({ result }) => result !== 'valid') || found.checked.length === 0)
    found.undecided.push(...survey.blindSpots);
  return found;
}

function operationsToCheck({ subject: { path, isWhole }, document, routes }: Case): ApiOperation[] {
  const { operations } = document;
  if (path === '')
    return operations.filter(
      (operation) =>
        isWhole || routes.some((route) => serves(route, operation, addressesOf(operation))),
    );
  return operations.filter(
    (operation) =>
      path === 'paths' ||
      path === `paths.${operation.template}` ||
      `${path}.`.startsWith(`${operation.path}.`),
  );
}

function addressesOf({ basePaths, template }: ApiOperation): string[] {
  return [...basePaths, ''].map((base) => joinPaths(base, template));
}

const isAt = (route: Route, addresses: string[]) =>
  addresses.some((address) => shapeOf(address) === shapeOf(route.template));
const takes = ({ method }: Route, operation: ApiOperation) =>
  method === operation.method || method === ANY_METHOD;
const serves = (route: Route, operation: ApiOperation, addresses: string[]) =>
  takes(route, operation) && isAt(route, addresses);
const nameOf = ({ method, template }: Route | ApiOperation) =>
  showTemplate(`${method} ${template}`);
const at = ({ file, line }: Route, message: string): ConformanceFinding => ({
  file,
  line,
  message,
});

function judge(given: Case, operation: ApiOperation): OperationResult {
  const { subject, survey, routes, basesInUse } = given;
  const bases = operation.basePaths.filter((base) => basesInUse.includes(base));
  const addresses =
    bases.length > 0
      ? bases.map((base) => joinPaths(base, operation.template))
      : addressesOf(operation);
  const matches = routes.filter((route) =>
    serves(route, operation, route.isMounted ? addresses : addressesOf(operation)),
  );
  const rank = (route: Route) =>
    Number(!route.isMounted) * 2 + Number(misnamed(route, operation) !== undefined);
  const [route] = matches.sort((a, b) => rank(a) - rank(b));
  if (route) return judgeMatch(given, operation, route);

  const possible = routes.find((candidate) => mayServe(candidate, operation, addresses));
  if (possible) {
    const doubt = possible.isMounted
      ? 'part of it is decided at run time'
      : 'Baton found nothing that mounts its router';
    return {
      result: 'unknown',
      route: possible,
      message: `${nameOf(possible)} may serve ${nameOf(operation)}, but ${doubt}.`,
    };
  }
  const near =
    routes.find((candidate) => serves(candidate, operation, addressesOf(operation))) ??
    nearestRoute(given, addresses);
  const elsewhere = survey.routes.find((candidate) => serves(candidate, operation, addresses));
  const missing = `${operation.method} ${addresses[0]} has no handler in ${subject.label}`;
  if (survey.blindSpots.length > 0)
    return { result: 'unknown', message: `${missing} that Baton can see.` };
  if (!survey.usesFramework && survey.routes.length === 0)
    return {
      result: 'unknown',
      message: `${missing} that Baton can see. It reads ${FRAMEWORK_NAMES}.`,
    };
  const hints = [
    near && ` This line has ${nameOf(near)}.`,
    elsewhere && ` There is one at ${formatLocation(elsewhere)}.`,
  ];
  return {
    result: 'invalid',
    route: near,
    message: `${missing}.${hints.filter(Boolean).join('')}`,
  };
}

/** A route at the same address, preferring one that the spec does not describe. */
function nearestRoute({ routes, document }: Case, addresses: string[]): Route | undefined {
  const neighbours = routes.filter((route) => isAt(route, addresses));
  return neighbours.find((route) => isUndocumented(document, route)) ?? neighbours[0];
}

function judgeMatch(
  { subject, survey }: Case,
  operation: ApiOperation,
  route: Route,
): OperationResult {
  const flaw = subject.sources.flaws.get(route.file);
  if (flaw)
    return {
      result: 'unknown',
      route,
      message: `${nameOf(operation)} is in a file that could not be read in full.`,
    };
  const message = misnamed(route, operation);
  if (message) return { result: 'invalid', route, message };
  if (route.isMounted || !survey.hasAppFor(route.file)) return { result: 'valid', route };
  // A single file may conform before its router is mounted. When the whole application is checked,
  // the route must be mounted.
  return {
    result: subject.isWhole ? 'unknown' : 'valid',
    route,
    message: `${nameOf(operation)} has this handler, but Baton found nothing that mounts its router.`,
  };
}

/** `userId` and `user_id` are one name, as each language has its own way to spell it. */
function misnamed(route: Route, operation: ApiOperation): string | undefined {
  const fold = (name = '') => name.replace(/[-_]/g, '').toLowerCase();
  const wanted = parametersOf(operation.template);
  const actual = parametersOf(route.template).slice(-wanted.length);
  const index = wanted.findIndex((name, position) => fold(name) !== fold(actual[position]));
  return index < 0
    ? undefined
    : `${nameOf(operation)} has the path parameter "${wanted[index]}", which the code calls "${actual[index]}".`;
}

function mayServe(route: Route, operation: ApiOperation, addresses: string[]): boolean {
  if (!takes(route, operation) && !route.method.includes(GAP)) return false;
  // A wildcard over the whole API is a "not found" page, and handles none of it.
  if (['', ...operation.basePaths].some((base) => route.template === joinPaths(base, '*')))
    return false;
  const template = route.isMounted ? route.template : joinPaths(GAP, route.template);
  return addresses.some((address) => mayCover(template, address));
}

function isUndocumented({ operations }: OpenApiDocument, route: Route): boolean {
  if (/[*\0]/.test(route.method + route.template)) return false;
  return !operations.some((operation) => mayServe(route, operation, addressesOf(operation)));
}

function record(
  found: Findings,
  { document, survey }: Case,
  operation: ApiOperation,
  { result, route, message }: OperationResult,
): void {
  found.checked.push({
    path: operation.path,
    result,
    ...(route && { file: route.file, line: route.line }),
  });
  const list = { valid: found.warnings, invalid: found.errors, unknown: found.undecided }[result];
  if (message) list.push(route ? at(route, message) : { ...document.locate(operation), message });
  if (!route || result !== 'valid') return;

  if (!route.isMounted) found.not_checked.push(`Where the router of ${route.file} is mounted.`);
  const [base] = operation.basePaths;
  if (base && isAt(route, [operation.template]))
    found.not_checked.push(
      `That something adds the server's base path ${base}, which the code does not.`,
    );
  // A handler for several methods has the codes of them all.
  const siblings = document.operations.filter((other) =>
    survey.routes.some(
      (twin) =>
        twin.file === route.file &&
        twin.line === route.line &&
        serves(twin, other, addressesOf(other)),
    ),
  );
  const responses = siblings.flatMap((sibling) =>
    sibling.responses.map((key) => key.toUpperCase()),
  );
  for (const { code, ...place } of survey.statusesOf(route)) {
    const isListed = [String(code), `${Math.floor(code / 100)}XX`, 'DEFAULT'].some((key) =>
      responses.includes(key),
    );
    if (!isListed && code !== 405)
      found.warnings.push({
        ...place,
        message: `${nameOf(operation)} answers ${code}, and the spec lists only ${operation.responses.join(', ')}.`,
      });
  }
}
