import { once } from 'node:events';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { onTestFinished } from 'vitest';
import { scratchFolder } from '../../support/repository.ts';
import { WIRES } from './wires.ts';

/** What the model does next. Paths are absolute. Each client gets it in terms of its own tools. */
export type Step =
  | { baton: string; input: object }
  | { read: string }
  | { write: string; content: string }
  | { shell: string }
  | { say: string }
  | { hang: true }
  | { httpError: number; message: string };

/** One request to the model. It has the whole conversation, so a script needs no memory. */
export interface Turn {
  /** How many steps the model has taken. */
  index: number;
  /** The results of its tools so far. */
  results: string[];
  /** The whole request as JSON, to look for a prompt or a brief in. */
  request: string;
}

export type Script = (turn: Turn) => Step;

/** A script that takes the steps in order, and then has no more to say. */
export function inOrder(...steps: Step[]): Script {
  return ({ index }) => steps[index] ?? { say: 'Nothing more.' };
}

/** Stands in for all four vendors' APIs, on a socket file. */
export async function startModel(script: Script) {
  const turns: Turn[] = [];
  const server = createServer(async (request, response) => {
    const raw = await text(request);
    const wire = WIRES.find(({ path }) => path.test(request.url ?? ''));
    if (!wire) return response.writeHead(404).end('{}');

    const body = JSON.parse(raw);
    const turn = { ...wire.read(body), request: raw };
    // Clients also ask for titles and summaries, and offer no tools when they do.
    const isAside = !body.tools?.length;
    if (!isAside) turns.push(turn);
    const step = isAside ? { say: 'Work' } : script(turn);
    if ('hang' in step) return;
    if ('httpError' in step) {
      const error = { code: step.httpError, message: step.message };
      response.writeHead(step.httpError, { 'content-type': 'application/json' });
      return response.end(JSON.stringify({ error }));
    }
    const reply = 'say' in step ? step : { id: `call_${turn.index}`, ...wire.toolFor(step) };
    response.writeHead(200, { 'content-type': 'text/event-stream' });
    response.end(wire.events(reply).map(asServerSentEvent).join(''));
  });
  const socket = join(scratchFolder(), 'model.sock');
  await once(server.listen(socket), 'listening');
  onTestFinished(() => {
    server.close().closeAllConnections();
  });
  return { socket, turns };
}

function asServerSentEvent(event) {
  const data = typeof event === 'string' ? event : JSON.stringify(event);
  return `${event.type ? `event: ${event.type}\n` : ''}data: ${data}\n\n`;
}
