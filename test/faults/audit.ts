// Compares what clients were told with what is stored. Each function returns what it found wrong.
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { auditBranch, auditReviews, submittedWork } from './audit-delivery.ts';
import { finishAll } from './finishing.ts';
import { everything } from './paging.ts';

/** No fault accounts for these: they are a defect of Baton's, or of this harness. */
const UNEXPLAINED = ['INTERNAL', 'UNKNOWN_TOOL', 'INVALID_ARGUMENT'];

/** A reply means that it is stored once, a refusal that it is not, and silence either. */
function compare(entries, describe, timesStored) {
  return entries.flatMap((entry) => {
    const times = timesStored(entry);
    const isRefused = entry.refusal && entry.refusal.code !== 'OUTCOME_UNKNOWN';
    if (entry.reply && times === 0) return [`lost: ${describe(entry)} was acknowledged`];
    if (isRefused && times > 0) return [`stored though refused: ${describe(entry)}`];
    return times > 1 ? [`stored twice: ${describe(entry)}`] : [];
  });
}

function auditWrites(ledger, tasks, events) {
  const count = (type, matches) =>
    events.filter((event) => event.type === type && matches(event)).length;
  const statuses = new Map(tasks.map((task) => [task.task_id, task.status]));
  const completions = ledger.callsOf('complete_task').filter(({ reply }) => reply?.evidence);
  return [
    ...compare(
      ledger.callsOf('enqueue_task'),
      ({ input }) => `task ${input.task_id}`,
      ({ input }) => Number(statuses.has(input.task_id)),
    ),
    ...compare(
      ledger.callsOf('log_progress'),
      ({ input }) => `a note on ${input.task_id}`,
      ({ input }) => count('task.progress', ({ data }) => data.message === input.message.trim()),
    ),
    ...compare(
      ledger.callsOf('dequeue_task').filter(({ reply }) => reply?.task_id),
      ({ reply }) => `a claim on ${reply.task_id}`,
      ({ reply }) => count('task.claimed', ({ data }) => data.claim_id === reply.claim_id),
    ),
    ...compare(
      completions,
      ({ input }) => `the submission of ${input.task_id}`,
      ({ input }) => count('task.in_review', ({ data }) => data.claim_id === input.claim_id),
    ),
    ...compare(
      ledger.verdicts(),
      ({ input }) => `a verdict on ${input.task_id}`,
      ({ input }) => count('review.verdict', ({ data }) => data.summary === input.summary),
    ),
    ...compare(
      ledger.landings(),
      ({ reply }) => `the landing of ${reply.task_id}`,
      ({ reply }) => count('task.landed', ({ data }) => data.commit === reply.commit),
    ),
  ];
}

const CLAIM_ENDINGS = ['task.in_review', 'task.run_failed', 'task.handed_back'];

function auditHistory(events) {
  const holders = new Map();
  /** In review or complete, and not sent back since. */
  const submitted = new Set();
  const complete = new Set();
  const faults = [];
  for (const { type, task_id, data } of events) {
    if (type === 'task.claimed' || type === 'task.restored') {
      if (holders.has(task_id) || submitted.has(task_id)) faults.push(`held twice: ${task_id}`);
      holders.set(task_id, data.claim_id);
    } else if (CLAIM_ENDINGS.includes(type)) {
      if (submitted.has(task_id)) faults.push(`completed twice: ${task_id}`);
      else if (holders.get(task_id) !== data.claim_id) faults.push(`held twice: ${task_id}`);
      holders.delete(task_id);
      if (type === 'task.in_review') submitted.add(task_id);
    } else if (type === 'task.completed') {
      if (complete.has(task_id)) faults.push(`completed twice: ${task_id}`);
      complete.add(task_id);
    } else if (type === 'task.landed' && !complete.has(task_id)) {
      faults.push(`landed though not complete: ${task_id}`);
    } else if (type === 'task.requeued' || type === 'task.cancelled') {
      for (const tasks of [holders, submitted, complete]) tasks.delete(task_id);
    }
  }
  return faults;
}

/** A memory must be whole, and the last version acknowledged or one that was sent after it. */
export function auditMemory(ledger, { name, worktree }) {
  const stores = ledger.callsOf('memory_context').filter(({ agent }) => agent === name);
  const acknowledged = stores.findLastIndex(({ reply }) => reply);
  const path = join(worktree, `.agents/memories/memory-of-${name}.md`);
  if (!existsSync(path)) return acknowledged < 0 ? [] : [`lost: ${path}`];
  const text = readFileSync(path, 'utf8');
  const possible = stores.slice(Math.max(0, acknowledged));
  return possible.some(({ input }) => text.includes(input.content))
    ? []
    : [`half written: ${path}`];
}

function auditLogs({ worktree }) {
  const folder = join(worktree, '.agents/sessions');
  const names = existsSync(folder)
    ? readdirSync(folder).filter((name) => name.endsWith('.md'))
    : [];
  const isWhole = (text) => text.endsWith('\n') && text.match(/^## /gm)?.length >= 5;
  return names
    .filter((name) => !isWhole(readFileSync(join(folder, name), 'utf8')))
    .map((name) => `half written: ${name}`);
}

export async function audit(hub, ledger, { root, places }) {
  const tasks = await everything(hub, 'list_tasks', 'tasks');
  const unexplained = ledger.entries.filter(({ refusal }) => UNEXPLAINED.includes(refusal?.code));
  const faults = [
    ...auditWrites(ledger, tasks, await everything(hub, 'list_events', 'events')),
    ...places.flatMap((place) => [...auditMemory(ledger, place), ...auditLogs(place)]),
    ...unexplained.map(({ tool, refusal }) => `unexplained: ${tool}: ${refusal.message}`),
    ...(await finishAll(hub, root)),
    ...auditHistory(await everything(hub, 'list_events', 'events')),
  ];
  const work = await submittedWork(hub);
  return [...faults, ...auditReviews(work), ...auditBranch(work, root)];
}
