import {
  ProtocolError,
  ProtocolErrorCode,
  ResourceNotFoundError,
  type Server,
} from '@modelcontextprotocol/server';
import type { Reply } from '../../engine/feature.ts';
import type { Operation } from '../../engine/operation.ts';
import { getStatus } from '../../features/overview/status.ts';
import { toBatonError } from '../../kernel/errors.ts';

type Dispatch = (operation: Operation, input: object) => Promise<Reply>;

interface Resource {
  uri: string;
  name: string;
  description: string;
  mimeType: string;
  read(dispatch: Dispatch): Promise<string>;
}

const JSON_TYPE = 'application/json';

const RESOURCES: Resource[] = [
  {
    uri: 'baton://status',
    name: 'status',
    description: getStatus.description,
    mimeType: JSON_TYPE,
    read: async (dispatch) => JSON.stringify(await dispatch(getStatus, {})),
  },
];

/** Listing needs no workspace, as clients do it at every start, wherever they are. */
export function serveResources(server: Server, dispatch: Dispatch): void {
  // To look at a resource is not to call a tool, and is counted for no session.
  const look: Dispatch = ({ tool: _tool, ...operation }, input) => dispatch(operation, input);

  server.setRequestHandler('resources/list', () => ({
    resources: RESOURCES.map(({ read: _read, ...listed }) => listed),
  }));
  server.setRequestHandler('resources/templates/list', () => ({ resourceTemplates: [] }));
  server.setRequestHandler('resources/read', async ({ params: { uri } }) => {
    const resource = RESOURCES.find((candidate) => candidate.uri === uri);
    if (!resource) throw new ResourceNotFoundError(uri);
    try {
      return { contents: [{ uri, mimeType: resource.mimeType, text: await resource.read(look) }] };
    } catch (cause) {
      const { kind, message } = toBatonError(cause);
      if (kind === 'missing') throw new ResourceNotFoundError(uri, message);
      const code = kind === 'invalid' ? 'InvalidParams' : 'InternalError';
      throw new ProtocolError(ProtocolErrorCode[code], message);
    }
  });
}
