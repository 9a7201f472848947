/**
 * A scripted stand-in for a coding agent, run as a process of its own in its worktree. It knows Baton
 * only through MCP, and its mistakes are written into the script.
 */

import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { Client } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import * as z from 'zod';
import { DAY, isoTime } from '../../kernel/clock.ts';
import { messageOf } from '../../kernel/errors.ts';
import { writeFileAtomically } from '../../kernel/files.ts';
import { git } from '../../repo/git.ts';
import {
  CARELESS_COUNT,
  HALF_A_FORMAT,
  MEDDLING_WORDS,
  QUESTION,
  SOLUTIONS,
  STARTING_FILES,
} from './sample.ts';

/** What a worker tells the demo, which Baton's own log could not. */
export type WorkerMessage =
  { kind: 'half-way' } | { kind: 'briefed'; brief: string } | { kind: 'broken'; reason: string };

const claimed = z.object({
  task_id: z.string(),
  external_id: z.string(),
  title: z.string(),
  retry_count: z.number(),
  brief: z.string(),
});
const idle = z.object({ task_id: z.null(), remaining: z.number() });
const refusal = z.object({ error: z.object({ code: z.string(), message: z.string() }) });

const [baton = '', worker_id = '', firstTask] = process.argv.slice(2);
const worktree = process.cwd();
const client = new Client({ name: worker_id, version: '1.0.0' });

function tell(message: WorkerMessage): void {
  process.send?.(message);
}

async function call(name: string, input: Record<string, unknown>, tolerated: string[] = []) {
  const { content, isError } = await client.callTool({ name, arguments: input });
  const reply: unknown = JSON.parse(content[0]?.type === 'text' ? content[0].text : '{}');
  const { error } = isError ? refusal.parse(reply) : {};
  // On a very busy machine a short lease can lapse, and then the task is somebody else's.
  if (error && ![...tolerated, 'CLAIM_LOST'].includes(error.code)) throw new Error(error.message);
  return reply;
}

function write(files: Record<string, string>): void {
  for (const [path, text] of Object.entries(files)) writeFileAtomically(join(worktree, path), text);
}

async function workOn({
  task_id,
  external_id,
  title,
  retry_count,
  brief,
}: z.output<typeof claimed>) {
  const { files = {}, notes } = SOLUTIONS[external_id] ?? {};
  if (retry_count > 0) tell({ kind: 'briefed', brief });
  for (const [, revision = ''] of brief.matchAll(/`git merge (\S+)`/g)) {
    await git(worktree, ['merge', '--no-edit', revision]);
  }

  if (external_id === 'format' && retry_count === 0) {
    write({ 'src/format.js': HALF_A_FORMAT });
    await call('log_progress', { task_id, message: 'The width is worked out; the rows are next.' });
    tell({ kind: 'half-way' });
    await new Promise(() => {});
  }
  if (external_id === 'rank' && !brief.includes('alphabetical')) {
    await call('create_escalation', { task_id, ...QUESTION, deadline: isoTime(Date.now() + DAY) });
    return;
  }
  const completion = { task_id, verification: { all_passed: true }, notes };
  if (external_id === 'count') {
    write({ ...files, 'src/count.js': CARELESS_COUNT });
    await call('complete_task', completion, ['VERIFICATION_FAILED']);
  }
  if (external_id === 'common') {
    write({ ...files, 'src/words.js': MEDDLING_WORDS });
    rmSync(join(worktree, 'test/words.test.js'));
    await call('log_progress', { task_id, message: 'One old test was failing, so I deleted it.' });
    await call('complete_task', completion, ['PROOF_FLAGGED']);
    const { 'src/words.js': code, 'test/words.test.js': test } = STARTING_FILES;
    write({ 'src/words.js': code, 'test/words.test.js': test });
  }

  write(files);
  await git(worktree, ['add', '--all']);
  await git(worktree, ['commit', '--allow-empty', '-m', title]);
  await call('complete_task', { ...completion, output: { files_modified: Object.keys(files) } });
}

async function work(): Promise<void> {
  const env = z.record(z.string(), z.string()).parse({ ...process.env });
  const args = [baton, 'mcp', '--tools', 'worker'];
  await client.connect(new StdioClientTransport({ command: process.execPath, args, env }));
  for (let task_id = firstTask; ; task_id = undefined) {
    const reply = await call('dequeue_task', { worker_id, task_id, wait_seconds: 1 });
    const next = z.union([claimed, idle]).parse(reply);
    if (next.task_id !== null) await workOn(next);
    else if (next.remaining === 0) return;
  }
}

// If the demo is killed, its workers must not go on without it.
process.on('disconnect', () => process.exit());
work()
  .catch((error: unknown) => tell({ kind: 'broken', reason: messageOf(error) }))
  .finally(() => client.close().then(() => process.disconnect()));
