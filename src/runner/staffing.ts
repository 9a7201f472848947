import { describeRoute } from '../core/tasks/api.ts';
import type { Worker } from './roster.ts';

/** Says what to put in baton.yaml so that a worker like this one takes tasks of the route. */
export function adviseOnStaffing(route: string, { settings }: Worker): string {
  const [category, capabilities]: [string | null, string[]] = JSON.parse(route);
  const { agent, acp, exec } = settings;
  const fields = {
    agent,
    acp,
    exec,
    category,
    capabilities: capabilities.length > 0 && capabilities,
  };
  const entry = Object.entries(fields).flatMap(([name, value]) =>
    value ? `${name}: ${JSON.stringify(value)}` : [],
  );
  return (
    `A ready task needs a worker with ${describeRoute(route)}. Add \`specialist: { ${entry.join(', ')} }\` ` +
    'under runner.workers in baton.yaml, commit it, and run without --agent or --exec.'
  );
}
