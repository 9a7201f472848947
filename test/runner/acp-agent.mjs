// An agent that speaks the Agent Client Protocol by hand. Its task's id says how it behaves.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { createInterface } from 'node:readline';

const task = process.env.BATON_TASK_ID;
const sessionId = 'session';
const waiting = new Map();
const send = (message) => console.log(JSON.stringify({ jsonrpc: '2.0', ...message }));
const tell = (update) => send({ method: 'session/update', params: { sessionId, update } });
const say = (text) =>
  tell({ sessionUpdate: 'agent_message_chunk', content: { type: 'text', text } });
const note = (name, value) => writeFileSync(join(process.env.NOTES, name), JSON.stringify(value));
const forever = () => new Promise(() => setInterval(() => {}, 1000));

/** Announces a tool call, and then asks for it by its id alone. */
function ask(call) {
  const toolCallId = `call-${waiting.size}`;
  const kinds = ['allow_always', 'allow_once', 'reject_once'];
  const options = kinds.map((kind) => ({ kind, name: kind, optionId: kind }));
  tell({ sessionUpdate: 'tool_call', toolCallId, ...call });
  const params = { sessionId, toolCall: { toolCallId }, options };
  send({ id: toolCallId, method: 'session/request_permission', params });
  return new Promise((resolve) => waiting.set(toolCallId, resolve));
}

const TURNS = {
  async good({ prompt }) {
    const answers = [
      await ask({ kind: 'edit', title: 'Write', locations: [{ path: 'good.txt' }] }),
      await ask({ kind: 'execute', title: 'Test', rawInput: { command: 'test -e good.txt' } }),
      await ask({ kind: 'execute', title: 'git push', rawInput: { command: 'git push' } }),
    ];
    note('turn', { prompt, answers: answers.map(({ outcome }) => outcome.optionId) });
    writeFileSync('good.txt', '');
    say('Added ');
    say('the file.');
    tell({
      sessionUpdate: 'usage_update',
      used: 1,
      size: 9,
      cost: { amount: 0.25, currency: 'USD' },
    });
    // It ignores the end of its input, as some agents do.
    void forever();
    return {
      stopReason: 'end_turn',
      usage: { inputTokens: 90, outputTokens: 10, totalTokens: 100 },
    };
  },
  hangs() {
    say('Thinking.');
    return forever();
  },
  babbles() {
    say('Well.');
    send({ error: { code: -32603, message: 'An answer to nothing' } });
    console.log('not json\n[1]\n{"jsonrpc": "2.0", "id": 7, "method": "no/such"}\n{"cut": ');
    return { stopReason: 42 };
  },
  quits() {
    say('Goodbye.');
    process.exit(0);
  },
  limited() {
    throw Object.assign(new Error('Slow down.'), { code: 429 });
  },
};

const METHODS = {
  initialize: () => ({ protocolVersion: 1 }),
  'session/new'(params) {
    note('session', params);
    return { sessionId };
  },
  'session/prompt': TURNS[task],
};

console.log('Starting up…');
createInterface({ input: process.stdin }).on('line', async (line) => {
  const { id, method, params, result } = JSON.parse(line);
  if (!method) return waiting.get(id)?.(result);
  try {
    send({ id, result: await METHODS[method](params) });
  } catch ({ code, message }) {
    send({ id, error: { code, message } });
  }
});
