import type { CommandSpec } from '../command.ts';

/** Every command by its name, under the heading that `baton --help` gives it. */
export const COMMANDS: Record<string, Record<string, () => Promise<CommandSpec>>> = {
  Start: {
    demo: async () => (await import('./demo.ts')).demo,
    init: async () => (await import('./setup.ts')).init,
    doctor: async () => (await import('./setup.ts')).doctor,
    uninstall: async () => (await import('./setup.ts')).uninstall,
  },
  Plan: {
    add: async () => (await import('./tasks.ts')).add,
    list: async () => (await import('./browse.ts')).list,
    show: async () => (await import('./browse.ts')).show,
    edit: async () => (await import('./tasks.ts')).edit,
    retry: async () => (await import('./tasks.ts')).retry,
    cancel: async () => (await import('./tasks.ts')).cancel,
    graph: async () => (await import('./graph.ts')).graph,
    plan: async () => (await import('./plan.ts')).plan,
    import: async () => (await import('./import.ts')).importCommand,
    issues: async () => (await import('./github.ts')).issues,
    export: async () => (await import('./export.ts')).exportCommand,
    backup: async () => (await import('./backup.ts')).backupCommand,
    restore: async () => (await import('./backup.ts')).restoreCommand,
  },
  Work: {
    next: async () => (await import('./work-loop.ts')).next,
    done: async () => (await import('./work-loop.ts')).done,
    note: async () => (await import('./work-loop.ts')).note,
    fail: async () => (await import('./work-loop.ts')).fail,
    block: async () => (await import('./work-loop.ts')).block,
    release: async () => (await import('./work-loop.ts')).release,
    check: async () => (await import('./work-loop.ts')).check,
  },
  Agents: {
    mcp: async () => (await import('./tools.ts')).mcp,
    call: async () => (await import('./tools.ts')).call,
    hook: async () => (await import('./setup.ts')).hook,
    run: async () => (await import('./runner.ts')).run,
    runs: async () => (await import('./runs.ts')).runs,
    stop: async () => (await import('./runs.ts')).stop,
    watch: async () => (await import('./watch.ts')).watch,
    tell: async () => (await import('./tell.ts')).tell,
    land: async () => (await import('./landing.ts')).land,
    pr: async () => (await import('./github.ts')).pr,
    revert: async () => (await import('./revert.ts')).revert,
    clean: async () => (await import('./landing.ts')).clean,
    brief: async () => (await import('./session.ts')).brief,
    session: async () => (await import('./session.ts')).session,
    stats: async () => (await import('./stats.ts')).stats,
    remember: async () => (await import('./knowledge.ts')).remember,
    search: async () => (await import('./knowledge.ts')).search,
    memory: async () => (await import('./knowledge.ts')).memory,
  },
  People: {
    status: async () => (await import('./status.ts')).status,
    inbox: async () => (await import('./inbox.ts')).inbox,
    review: async () => (await import('./review.ts')).review,
    diff: async () => (await import('./review.ts')).diff,
    revise: async () => (await import('./review.ts')).revise,
    answer: async () => (await import('./inbox.ts')).answer,
    approve: async () => (await import('./inbox.ts')).approve,
    reject: async () => (await import('./inbox.ts')).reject,
    gate: async () => (await import('./gate.ts')).gate,
    notify: async () => (await import('./notify.ts')).notify,
    spec: async () => (await import('./spec.ts')).spec,
    waive: async () => (await import('./work-loop.ts')).waive,
    log: async () => (await import('./browse.ts')).log,
    serve: async () => (await import('./server.ts')).serve,
    token: async () => (await import('./server.ts')).token,
  },
  Files: {
    handoff: async () => (await import('./handoff.ts')).handoff,
    'validate-handoff': async () => (await import('./handoff.ts')).validateHandoff,
    'lint-logs': async () => (await import('./journal.ts')).lint,
    dashboard: async () => (await import('./journal.ts')).dashboard,
    prune: async () => (await import('./journal.ts')).prune,
    budget: async () => (await import('./journal.ts')).budget,
    guard: async () => (await import('./journal.ts')).guard,
    migrate: async () => (await import('./journal.ts')).migrate,
    compress: async () => (await import('./journal.ts')).compress,
    workflow: async () => (await import('./journal.ts')).workflow,
    'merge-driver': async () => (await import('./journal.ts')).mergeDriver,
  },
  Protocols: {
    assess: async () => (await import('./assess.ts')).assess,
    health: async () => (await import('./rollback.ts')).health,
    rollback: async () => (await import('./rollback.ts')).rollback,
    'fast-track': async () => (await import('./upkeep.ts')).fastTrack,
    maintenance: async () => (await import('./upkeep.ts')).maintenance,
    cost: async () => (await import('./cost.ts')).cost,
  },
};

export type CommandGroup = [heading: string, commands: CommandSpec[]];

/** Loads the command of that name alone. Given no name of a command, it loads them all. */
export function loadCommands(name?: string): Promise<CommandGroup[]> {
  const isKnown = Object.values(COMMANDS).some((group) => Object.hasOwn(group, name ?? ''));
  return Promise.all(
    Object.entries(COMMANDS).map(async ([heading, group]): Promise<CommandGroup> => {
      const wanted = Object.entries(group).filter(([key]) => !isKnown || key === name);
      return [heading, await Promise.all(wanted.map(([, load]) => load()))];
    }),
  );
}
