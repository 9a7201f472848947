// Each vendor's streaming API, as far as its client needs it, with the names of that client's tools.

/** What each reply of the model claims to have used. */
export const TOKENS = { input: 100, output: 10 };

const asText = (value) => (typeof value === 'string' ? value : JSON.stringify(value));

const claude = {
  path: /^\/v1\/messages(\?|$)/,
  read: ({ messages }) => ({
    index: messages.filter(({ role }) => role === 'assistant').length,
    results: messages
      .flatMap(({ content }) => content)
      .filter(({ type }) => type === 'tool_result')
      .map(({ content }) => content[0]?.text ?? asText(content)),
  }),
  toolFor(step) {
    if (step.baton) return { name: `mcp__baton__${step.baton}`, input: step.input };
    if (step.read) return { name: 'Read', input: { file_path: step.read } };
    if (step.shell) return { name: 'Bash', input: { command: step.shell } };
    return { name: 'Write', input: { file_path: step.write, content: step.content } };
  },
  events({ say, id, name, input }) {
    const usage = { input_tokens: TOKENS.input, output_tokens: TOKENS.output };
    const message = {
      id: `msg_${crypto.randomUUID()}`,
      type: 'message',
      role: 'assistant',
      model: 'scripted',
    };
    const [content_block, delta] = say
      ? [
          { type: 'text', text: '' },
          { type: 'text_delta', text: say },
        ]
      : [
          { type: 'tool_use', id, name, input: {} },
          { type: 'input_json_delta', partial_json: JSON.stringify(input) },
        ];
    return [
      { type: 'message_start', message: { ...message, content: [], usage } },
      { type: 'content_block_start', index: 0, content_block },
      { type: 'content_block_delta', index: 0, delta },
      { type: 'content_block_stop', index: 0 },
      { type: 'message_delta', delta: { stop_reason: say ? 'end_turn' : 'tool_use' }, usage },
      { type: 'message_stop' },
    ];
  },
};

const codex = {
  path: /^\/v1\/responses$/,
  read: ({ input }) => ({
    index: input.filter(({ type, role }) => role === 'assistant' || /_call$/.test(type)).length,
    results: input
      .filter(({ type }) => /_call_output$/.test(type))
      .map(({ output }) =>
        Array.isArray(output) ? output.map(({ text }) => text).join('\n') : output,
      ),
  }),
  toolFor(step) {
    if (step.baton) return { namespace: 'mcp__baton', name: step.baton, input: step.input };
    if (!step.write)
      return { name: 'exec_command', input: { cmd: step.shell ?? `cat ${step.read}` } };
    const lines = step.content.trimEnd().replace(/^/gm, '+');
    return {
      name: 'apply_patch',
      input: `*** Begin Patch\n*** Add File: ${step.write}\n${lines}\n*** End Patch\n`,
    };
  },
  events({ say, id, namespace, name, input }) {
    const call =
      typeof input === 'string'
        ? { type: 'custom_tool_call', call_id: id, name, input }
        : { type: 'function_call', call_id: id, namespace, name, arguments: JSON.stringify(input) };
    const message = {
      type: 'message',
      role: 'assistant',
      content: [{ type: 'output_text', text: say }],
    };
    const usage = {
      input_tokens: TOKENS.input,
      output_tokens: TOKENS.output,
      total_tokens: TOKENS.input + TOKENS.output,
    };
    return [
      { type: 'response.created', response: { id: 'response' } },
      { type: 'response.output_item.done', item: say ? message : call },
      { type: 'response.completed', response: { id: 'response', usage } },
    ];
  },
};

const gemini = {
  path: /:streamGenerateContent/,
  read: ({ contents }) => ({
    index: contents.filter(({ role }) => role === 'model').length,
    results: contents
      .flatMap(({ parts }) => parts)
      .flatMap(({ functionResponse }) => functionResponse?.response ?? [])
      .map(({ output, error }) => asText(output ?? error)),
  }),
  toolFor(step) {
    if (step.baton) return { name: `mcp_baton_${step.baton}`, input: step.input };
    if (step.read) return { name: 'read_file', input: { file_path: step.read } };
    if (step.shell) return { name: 'run_shell_command', input: { command: step.shell } };
    return { name: 'write_file', input: { file_path: step.write, content: step.content } };
  },
  events({ say, name, input }) {
    const parts = [say ? { text: say } : { functionCall: { name, args: input } }];
    const usageMetadata = { promptTokenCount: TOKENS.input, candidatesTokenCount: TOKENS.output };
    return [
      { candidates: [{ content: { role: 'model', parts }, finishReason: 'STOP' }], usageMetadata },
    ];
  },
};

const opencode = {
  path: /^\/v1\/chat\/completions$/,
  read: ({ messages }) => ({
    index: messages.filter(({ role }) => role === 'assistant').length,
    results: messages.filter(({ role }) => role === 'tool').map(({ content }) => asText(content)),
  }),
  toolFor(step) {
    if (step.baton) return { name: `baton_${step.baton}`, input: step.input };
    if (step.read) return { name: 'read', input: { filePath: step.read } };
    if (step.shell) return { name: 'bash', input: { command: step.shell, description: 'Run' } };
    return { name: 'write', input: { filePath: step.write, content: step.content } };
  },
  events({ say, id, name, input }) {
    const call = {
      index: 0,
      id,
      type: 'function',
      function: { name, arguments: JSON.stringify(input) },
    };
    const usage = { prompt_tokens: TOKENS.input, completion_tokens: TOKENS.output };
    return [
      { choices: [{ index: 0, delta: say ? { content: say } : { tool_calls: [call] } }] },
      { choices: [{ index: 0, delta: {}, finish_reason: say ? 'stop' : 'tool_calls' }], usage },
      '[DONE]',
    ];
  },
};

export const WIRES = [claude, codex, gemini, opencode];
