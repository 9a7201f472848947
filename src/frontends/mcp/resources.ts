import { unescape as decode } from 'node:querystring';
import {
  ProtocolError,
  ProtocolErrorCode,
  ResourceNotFoundError,
  type Server,
} from '@modelcontextprotocol/server';
import type { Connection } from '../../engine/connection.ts';
import type { Reply } from '../../engine/feature.ts';
import type { AnyOperation } from '../../hub.ts';
import { toBatonError } from '../../kernel/errors.ts';

interface Reading {
  operation: AnyOperation['name'];
  input?: object;
  mimeType: string;
  /** Default: the whole reply, as JSON. */
  textOf?: (reply: Reply) => string;
}

const JSON_TYPE = 'application/json';

const RESOURCES: Record<string, Reading> = {
  status: { operation: 'get_status', mimeType: JSON_TYPE },
  dashboard: {
    operation: 'get_dashboard',
    mimeType: 'text/markdown',
    textOf: ({ text }) => `${text}`,
  },
  specs: { operation: 'list_specs', mimeType: JSON_TYPE },
};

const SPEC = {
  name: 'spec',
  uriTemplate: 'baton://specs/{name}{?path,offset}',
  description: 'A registered spec, or the part of it at a path. A large one gives its outline.',
  mimeType: JSON_TYPE,
};

async function loadOperation(name: Reading['operation']) {
  return (await import('../../hub.ts')).loadOperation(name);
}

function readingOf(uri: string): Reading | undefined {
  const fixed = Object.entries(RESOURCES).find(([name]) => uri === `baton://${name}`);
  if (fixed) return fixed[1];
  const [, name, query] = /^baton:\/\/specs\/([^/?]+)(?:\?(.*))?$/.exec(uri) ?? [];
  if (name === undefined) return undefined;
  const { path, offset } = Object.fromEntries(new URLSearchParams(query));
  return {
    operation: 'get_spec',
    input: { name: decode(name), path, offset },
    mimeType: JSON_TYPE,
  };
}

/** Listing needs no workspace, as clients do it at every start, wherever they are. */
export function serveResources(
  server: Server,
  connection: () => Promise<Pick<Connection, 'dispatch'>>,
): void {
  server.setRequestHandler('resources/list', async () => ({
    resources: await Promise.all(
      Object.entries(RESOURCES).map(async ([name, { operation, mimeType }]) => ({
        uri: `baton://${name}`,
        name,
        description: (await loadOperation(operation)).description,
        mimeType,
      })),
    ),
  }));
  server.setRequestHandler('resources/templates/list', () => ({ resourceTemplates: [SPEC] }));
  server.setRequestHandler('resources/read', async ({ params: { uri } }) => {
    const reading = readingOf(uri);
    if (!reading) throw new ResourceNotFoundError(uri);
    const { input, mimeType, textOf = JSON.stringify } = reading;
    // To look at a resource is not to call a tool, and is counted for no session.
    const { tool: _tool, ...operation } = await loadOperation(reading.operation);
    try {
      const reply = await (await connection()).dispatch(operation, input, { isUncut: true });
      return { contents: [{ uri, mimeType, text: textOf(reply) }] };
    } catch (cause) {
      const { kind, message } = toBatonError(cause);
      if (kind === 'missing') throw new ResourceNotFoundError(uri, message);
      const code = kind === 'invalid' ? 'InvalidParams' : 'InternalError';
      throw new ProtocolError(ProtocolErrorCode[code], message);
    }
  });
}
