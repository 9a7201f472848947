import * as z from 'zod';
import type { Operation } from '../../engine/operation.ts';
import { formatBytes, LIMITS } from '../../kernel/limits.ts';
import { VERSION } from '../../kernel/version.ts';
import { alertGroup } from './alertmanager.ts';

const failure = z.object({
  error: z.looseObject({
    code: z.string().describe('Stable, for programs.'),
    message: z.string().describe('The cause, and what to do next.'),
  }),
});

const FAILURES = {
  400: ['Invalid', 'The call was wrong. Correct it.'],
  401: ['Unauthenticated', 'The token is absent, unknown, expired or revoked.'],
  403: ['Forbidden', "The token's role may not do this, or the Host or Origin is not allowed."],
  404: ['Missing', 'The call names something that does not exist.'],
  409: ['Refused', 'The call was understood, and the answer is no.'],
  413: [
    'TooLarge',
    `The request is over ${formatBytes(LIMITS.requestBytes)}, or a text in it is too long.`,
  ],
  429: ['RateLimited', 'Too many requests. Wait for as long as Retry-After says.'],
  503: ['Unavailable', 'The database or git failed, or the server is stopping. Repeat the call.'],
} as const;

const failureResponses = Object.fromEntries(
  Object.entries(FAILURES).map(([status, [name]]) => [
    status,
    { $ref: `#/components/responses/${name}` },
  ]),
);

const json = (schema: object) => ({ 'application/json': { schema } });

/** `base` is where the schema stands in the document, which its references to itself must follow. */
function jsonSchema(schema: z.ZodType, io: 'input' | 'output', base: string): object {
  const { $schema, ...converted } = z.toJSONSchema(schema, {
    io,
    unrepresentable: 'any',
    override({ jsonSchema: node }) {
      for (const own of ['hint', 'unlisted', 'opaque', 'verbatim']) delete node[own];
      // Any result may gain fields, and may carry warnings.
      if (node.additionalProperties === false) delete node.additionalProperties;
    },
  });
  return JSON.parse(JSON.stringify(converted), (key, value) =>
    key === '$ref' && typeof value === 'string' ? value.replace('#', base) : value,
  );
}

function schemasOf({ name, input, output }: Operation): [string, object][] {
  const sides = [['input', input] as const, ['output', output] as const];
  return sides.map(([io, schema]) => [
    `${name}_${io}`,
    jsonSchema(schema, io, `#/components/schemas/${name}_${io}`),
  ]);
}

function pathOf({ name, description, role }: Operation): [string, object] {
  const content = (io: string) => json({ $ref: `#/components/schemas/${name}_${io}` });
  const post = {
    operationId: name,
    description,
    tags: [role],
    requestBody: { content: content('input') },
    responses: { 200: { description: 'Done.', content: content('output') }, ...failureResponses },
  };
  return [`/api/${name}`, { post }];
}

function otherPaths() {
  const responses = (description: string, type: string) => ({
    200: { description, content: { [type]: {} } },
    ...failureResponses,
  });
  const events = {
    operationId: 'follow_events',
    description: 'The event log as server-sent events: after Last-Event-ID, or else from now.',
    tags: ['viewer'],
    parameters: [{ name: 'Last-Event-ID', in: 'header', schema: { type: 'integer' } }],
    responses: responses('Each event as list_events gives it.', 'text/event-stream'),
  };
  const alerts = {
    operationId: 'take_alerts',
    description: "Alertmanager's webhook. Each firing alert is a call of report_health.",
    tags: ['agent'],
    requestBody: { content: json(jsonSchema(alertGroup, 'input', '')) },
    responses: responses('The reports, and the alerts that were ignored.', 'application/json'),
  };
  return { '/events': { get: events }, '/hooks/alertmanager': { post: alerts } };
}

/** The OpenAPI document of the operations that a remote caller can reach. */
export function describeApi(operations: readonly Operation[]) {
  const reachable = operations.filter(({ localOnly }) => !localOnly);
  return {
    openapi: '3.1.0',
    info: {
      title: 'Baton',
      version: VERSION,
      description: 'Each operation is tagged with the least role that may call it.',
    },
    security: [{ token: [] }],
    paths: { ...Object.fromEntries(reachable.map(pathOf)), ...otherPaths() },
    components: {
      securitySchemes: { token: { type: 'http', scheme: 'bearer' } },
      schemas: {
        failure: jsonSchema(failure, 'output', '#/components/schemas/failure'),
        ...Object.fromEntries(reachable.flatMap(schemasOf)),
      },
      responses: Object.fromEntries(
        Object.values(FAILURES).map(([name, description]) => [
          name,
          { description, content: json({ $ref: '#/components/schemas/failure' }) },
        ]),
      ),
    },
  };
}
