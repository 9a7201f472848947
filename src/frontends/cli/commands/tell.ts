import { tellAgent } from '../../../agents/launches/api.ts';
import { operationCommand } from '../command.ts';
import { prose } from '../terminal.ts';

export const tell = operationCommand({
  name: 'tell',
  summary: "Interrupt a task's agent with a message, at no cost in attempts.",
  examples: ['baton tell 3 "Use the existing retry helper instead of writing a new one"'],
  operation: tellAgent,
  arguments: { '<id>': 'task_id', '<text...>': 'message' },
  prepare: (input) => ({ ...input, message: [input.message].flat().join(' ') }),
  render: ({ task_id, delivery }) => prose(`${delivery} See \`baton watch ${task_id}\`.`),
});
