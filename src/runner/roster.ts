import type { Context } from '../engine/context.ts';
import { invalid, invalidArgument } from '../kernel/errors.ts';
import type { WorkerRole, WorkerSettings } from '../kernel/settings/runner.ts';
import { toJson } from '../store/json.ts';
import type { WorkerRow } from '../store/schema/queue.ts';
import type { RunRequest } from './request.ts';

/** One seat for an agent. It takes one task at a time. */
export interface Worker extends Pick<WorkerRow, 'id' | 'category' | 'capabilities'> {
  /** In the settings, where several seats may share it. */
  name: string;
  /** Workers of one vendor share its rate limit, and are likely to share its blind spots. */
  vendor: string;
  settings: WorkerSettings;
}

type Crew = [name: string, settings: WorkerSettings][];

/** The workers that the flags ask for, or else those in the settings. */
export async function buildRoster(ctx: Context, request: RunRequest): Promise<Worker[]> {
  const { runner, remote } = await ctx.settings();
  const asked = crewFromFlags(request);
  const named = request.named_workers.map((name): Crew[number] => {
    const settings = runner.workers[name];
    if (settings) return [name, settings];
    throw invalid('NO_WORKERS', `baton.yaml no longer has the worker "${name}". Start a new run.`);
  });
  const crew =
    named.length + asked.length > 0 ? [...named, ...asked] : Object.entries(runner.workers);
  if (crew.length === 0) {
    throw invalid(
      'NO_WORKERS',
      'Say who does the work: --agent claude, --exec COMMAND, or runner.workers in baton.yaml.',
    );
  }
  // Runners that share a queue are told apart by their machines.
  const place = (request.remote ?? remote) ? `@${ctx.workspace.host}` : '';
  return crew.flatMap(([name, given]) => {
    const settings = {
      ...given,
      model: request.model ?? given.model,
      skip_permissions: request.skip_permissions || given.skip_permissions,
    };
    const isNumbered = settings.count > 1 || asked.some(([other]) => other === name);
    return Array.from({ length: settings.count }, (_, index) => ({
      id: `${isNumbered ? `${name}-${index + 1}` : name}${place}`,
      name,
      vendor: settings.agent ?? name,
      category: settings.category ?? null,
      capabilities: toJson<string[]>(settings.capabilities),
      settings,
    }));
  });
}

/** The workers that bring a roster up to a total. Each is another of the scarcest kind that takes tasks. */
export function moreWorkers(roster: Worker[], total: number): Worker[] {
  const all = [...roster];
  const builders = roster.filter(({ settings }) => settings.role === 'worker');
  const models = builders.length > 0 ? builders : roster;
  const countOf = ({ name }: Worker) => all.filter((worker) => worker.name === name).length;
  while (all.length < total) {
    const model = models.reduce((best, other) => (countOf(other) < countOf(best) ? other : best));
    const place = model.id.slice(model.name.length).replace(/^-\d+/, '');
    let number = countOf(model) + 1;
    while (all.some(({ id }) => id === `${model.name}-${number}${place}`)) number += 1;
    all.push({ ...model, id: `${model.name}-${number}${place}` });
  }
  return all.slice(roster.length);
}

function crewFromFlags({ agents, exec, workers, model }: RunRequest): Crew {
  if (exec !== undefined && agents.length > 0) {
    throw invalidArgument(
      'exec',
      'cannot go with --agent. Mix workers under runner in baton.yaml.',
    );
  }
  const kinds = exec === undefined ? [...new Set(agents)].map((agent) => ({ agent })) : [{ exec }];
  if (model !== undefined && (exec !== undefined || kinds.length !== 1)) {
    throw invalidArgument('model', 'needs exactly one --agent. Otherwise set it in baton.yaml.');
  }
  const total = workers ?? kinds.length;
  if (total < kinds.length)
    throw invalidArgument('workers', 'must be at least one for each agent.');
  return kinds.map((kind, index) => [
    'agent' in kind ? kind.agent : 'exec',
    {
      ...kind,
      count: Math.ceil((total - index) / kinds.length),
      role: 'worker',
      args: [],
      skip_permissions: false,
      capabilities: [],
    },
  ]);
}

/** The seats that may act in a role. If none has it, the ordinary workers review and plan too. */
export function seatsFor<Seat extends { worker: Worker }>(seats: Seat[], role: WorkerRole): Seat[] {
  const having = (wanted: WorkerRole) =>
    seats.filter((seat) => seat.worker.settings.role === wanted);
  if (role === 'worker' || having(role).length > 0) return having(role);
  return having('worker').length > 0 ? having('worker') : seats;
}
