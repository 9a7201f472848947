import { unique } from '../../../kernel/collections.ts';
import type { Flaw, Sources } from '../code/sources.ts';
import { descendants, lineOf } from '../code/syntax.ts';
import { Tracer } from '../code/tracer.ts';
import { expressStyle } from './express.ts';
import { netHttp } from './go.ts';
import { nest } from './nest.ts';
import { isNextRouteFile, next } from './next.ts';
import { fastApiAndFlask } from './python.ts';
import { type Status, statusesOf } from './statuses.ts';
import { type Route, RouteTable } from './table.ts';

const FRAMEWORKS = [expressStyle, nest, next, fastApiAndFlask, netHttp];

export const FRAMEWORK_NAMES =
  "Express, Fastify, Hono, Koa, NestJS, Next.js, FastAPI, Flask and Go's net/http";

const SUPPORTED =
  /['"](express|fastify|hono|koa|@koa\/router|koa-router|@nestjs\/\w+|next\/server|net\/http)['"/]|\b(from|import) (fastapi|flask)\b/;

/** Frameworks whose routes Baton does not read, and so cannot say are missing. */
const UNSUPPORTED =
  /(?<=["'\s])(@hapi\/hapi|restify|elysia|h3|polka|itty-router|@adonisjs\/core|@trpc\/server|tsoa|routing-controllers|express-openapi|openapi-backend|fastify-openapi-glue|django|aiohttp\.web|tornado|sanic|falcon|bottle|litestar|connexion|flask_rest(ful|x)|flask_smorest|github\.com\/(gin-gonic\/gin|go-chi\/chi|labstack\/echo|gofiber\/fiber|gorilla\/mux|julienschmidt\/httprouter))(?=["'\s./]|$)/;

const ROUTING =
  /\b(app|server|fastify|instance|routes?|\w*[rR]outer)\s*\.\s*(get|post|put|patch|delete|all|use|route|register)\b|\.(get|post|put|patch|delete|route)\(\s*['"`]\/|@\w+\.(get|post|put|patch|delete|route)\(|include_router|register_blueprint|add_url_rule|add_api_route|\.Handle(Func)?\(/;

export interface Survey {
  /** Those of the whole project, as a prefix may be given anywhere. */
  routes: Route[];
  /** Why routes may be missing from the list. */
  blindSpots: Flaw[];
  /** Whether any of the files asked about imports a framework that Baton reads. */
  usesFramework: boolean;
  hasAppFor(file: string): boolean;
  statusesOf(route: Route): Status[];
}

/** Finds what the project serves. `files` are those that a verdict is wanted on. */
export function surveyRoutes(sources: Sources, files: string[]): Survey {
  // Text only chooses which files are worth parsing. Routes come from the parsed code alone.
  const mayRoute = (path: string) =>
    isNextRouteFile(path) ||
    [SUPPORTED, UNSUPPORTED, ROUTING].some((pattern) => pattern.test(sources.text(path)));
  const traced = unique([...sources.codeIn(''), ...files]).filter(
    (path) => mayRoute(path) || (files.length === 1 && files[0] === path),
  );
  const tracer = new Tracer(sources, traced);
  const table = new RouteTable(tracer);
  const observers = FRAMEWORKS.map((framework) => framework({ sources, tracer, table }));
  tracer.trace({
    onCall(call) {
      table.noteCallbacks(call.args);
      for (const observer of observers) {
        const result = observer.onCall?.(call);
        if (result) return result;
      }
      return undefined;
    },
    onClass(decorated) {
      for (const observer of observers) observer.onClass?.(decorated);
    },
  });
  for (const observer of observers) observer.finish?.();

  const routes = new Map(
    table
      .resolve()
      .map((route) => [
        JSON.stringify([route.file, route.line, route.method, route.template, route.isMounted]),
        route,
      ]),
  );
  return {
    routes: [...routes.values()],
    blindSpots: files.flatMap(
      (file) => sources.flaws.get(file) ?? otherFramework(sources, file) ?? [],
    ),
    usesFramework: files.some(
      (file) => isNextRouteFile(file) || SUPPORTED.test(sources.text(file)),
    ),
    hasAppFor: (file) => table.hasAppFor(file),
    statusesOf: (route) => statusesOf(tracer, route),
  };
}

const IMPORT_KINDS = {
  javascript: ['import_statement', 'call_expression'],
  python: ['import_statement', 'import_from_statement'],
  go: ['import_spec'],
};

function otherFramework(sources: Sources, file: string): Flaw | undefined {
  const parsed = UNSUPPORTED.test(sources.text(file)) ? sources.parse(file) : undefined;
  for (const node of parsed ? descendants(parsed.root, ...IMPORT_KINDS[parsed.language]) : []) {
    const isImport =
      node.kind() !== 'call_expression' || node.field('function')?.text() === 'require';
    const name = isImport && UNSUPPORTED.exec((node.field('source') ?? node).text())?.[0];
    if (name)
      return { file, line: lineOf(node), message: `Baton does not read the routes of ${name}.` };
  }
  return undefined;
}
