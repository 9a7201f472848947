/** One session's calls to the memory_* tools, over anything that has `call`. */
export async function openAgent(door, agent_type: string, start = {}) {
  const opened = await door.call('memory_agent', { action: 'init', agent_type, ...start });
  const { session_id } = opened;
  const call = (tool: string, action: string, input = {}) =>
    door.call(tool, { action, session_id, ...input });
  return {
    session_id,
    brief: opened.brief,
    call,
    step: (step_index: number, status: string, notes?: string) =>
      call('memory_steps', 'update', { step_index, status, notes }),
    read: (path: string) => call('memory_filesystem', 'read', { path }),
    write: (path: string, content = 'Written\n') =>
      call('memory_filesystem', 'write', { path, content }),
    handOff: (to_agent: string, data = {}, reason = 'Over to you') =>
      call('memory_agent', 'handoff', { to_agent, reason, data }),
    complete: (summary = 'Finished') => call('memory_agent', 'complete', { summary }),
  };
}

/** A plan with these steps, each a text or a whole step. Returns its id. */
export async function planWith(door, steps: unknown[], title = 'Login'): Promise<string> {
  const { plan_id } = await door.call('memory_plan', { action: 'create', title });
  await door.call('memory_steps', {
    action: 'add',
    plan_id,
    steps: steps.map((step) => (typeof step === 'string' ? { task: step } : step)),
  });
  return plan_id;
}

/** The `handoff_stats` of a short session, with zero for each counter that is not given. */
export function statsWith(counts = {}) {
  return {
    steps_completed: 0,
    steps_attempted: 0,
    files_read: 0,
    files_modified: 0,
    tool_call_count: 0,
    tool_retries: 0,
    blockers_hit: 0,
    scope_escalations: 0,
    unsolicited_context_reads: 0,
    duration_category: 'quick',
    ...counts,
  };
}

/** What `create_escalation` needs. */
export const QUESTION = {
  summary: 'How are half cents rounded?',
  options: [
    { option: 'A', description: 'Round up', recommendation: true },
    { option: 'B', description: 'Round down' },
  ],
  deadline: '2099-01-01T00:00:00Z',
  auto_resolution: { enabled: false },
};
