import { mkdirSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Context } from '../../engine/context.ts';
import { MINUTE, pause, SECOND } from '../../kernel/clock.ts';
import { statIfPresent } from '../../kernel/files.ts';
import { randomId, sha256 } from '../../kernel/ids.ts';
import { isProcessAlive } from '../../repo/processes.ts';
import { fitsBeside, mayStart, NEEDS, type Need } from './sharing.ts';

const LOOK_AGAIN = SECOND / 10;
/** A dead process's id may be given to another, so a ticket must also have been touched lately. */
const SILENT_FOR = 2 * MINUTE;

/** An empty file that says that a check waits, or that it runs. Names sort by the time of asking. */
interface Ticket {
  name: string;
  need: Need;
  isRunning: boolean;
}

/**
 * Runs the work when the machine has room for it. Undefined if the signal aborts first. Turns are
 * kept in files rather than the database, because they concern one machine and outlive no process.
 */
export async function withTurn<T>(
  ctx: Context,
  { need, signal, onWait }: { need: Need; signal: AbortSignal; onWait(): void },
  work: () => Promise<T>,
): Promise<T | undefined> {
  const limit = (await ctx.settings()).parallel_checks ?? Number.POSITIVE_INFINITY;
  const folder = join(ctx.repository.stateDir, 'turns', sha256(ctx.workspace.host).slice(0, 16));
  mkdirSync(folder, { recursive: true });
  const name = [Date.now(), process.pid, need, randomId('turn')].join('.');
  const files = { waiting: join(folder, name), running: join(folder, `${name}.running`) };
  const others = () => readTickets(folder).filter((ticket) => !ticket.name.startsWith(name));
  const needsOf = (tickets: Ticket[]) => tickets.map((ticket) => ticket.need);

  const tryToStart = () => {
    writeFileSync(files.waiting, '');
    const tickets = others();
    const running = needsOf(tickets.filter(({ isRunning }) => isRunning));
    const earlier = needsOf(tickets.filter((ticket) => !ticket.isRunning && ticket.name < name));
    if (!mayStart(need, { running, earlier, limit })) return false;
    // Two that start at the same moment each see the other now, so at most one goes on.
    writeFileSync(files.running, '');
    const fits = fitsBeside(need, needsOf(others().filter(({ isRunning }) => isRunning)), limit);
    rmSync(fits ? files.waiting : files.running, { force: true });
    return fits;
  };

  let heartbeat: NodeJS.Timeout | undefined;
  try {
    for (let tries = 0; !tryToStart(); tries += 1) {
      if (tries === 0) onWait();
      await pause(LOOK_AGAIN, signal);
      if (signal.aborted) return undefined;
    }
    const touch = async () => writeFileSync(files.running, '');
    heartbeat = setInterval(() => ctx.attempt('Keeping a turn', touch), SILENT_FOR / 8);
    return await work();
  } finally {
    clearInterval(heartbeat);
    for (const file of Object.values(files)) rmSync(file, { force: true });
  }
}

/** Removes the tickets of processes that have died, and returns the rest in the order of asking. */
function readTickets(folder: string): Ticket[] {
  return readdirSync(folder)
    .sort()
    .flatMap((name) => {
      const [, pid, word] = name.split('.');
      const need = NEEDS.find((one) => one === word);
      const touchedAt = statIfPresent(join(folder, name))?.mtimeMs;
      if (need === undefined || touchedAt === undefined) return [];
      if (isProcessAlive(Number(pid)) && Date.now() - touchedAt < SILENT_FOR) {
        return { name, need, isRunning: name.endsWith('.running') };
      }
      rmSync(join(folder, name), { force: true });
      return [];
    });
}
