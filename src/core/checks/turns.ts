import { mkdirSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Context } from '../../engine/context.ts';
import { MINUTE, pause, SECOND } from '../../kernel/clock.ts';
import { codeOf, messageOf } from '../../kernel/errors.ts';
import { statIfPresent } from '../../kernel/files.ts';
import { randomId, sha256 } from '../../kernel/ids.ts';
import { machineFolder, machineRoot } from '../../repo/machine-folder.ts';
import { isProcessAlive } from '../../repo/processes.ts';
import { fitsBeside, mayStart, NEEDS, type Need } from './sharing.ts';

const LOOK_AGAIN = SECOND / 10;
/** A dead process's id may be given to another, so a ticket must also have been touched lately. */
const SILENT_FOR = 2 * MINUTE;

type State = 'waiting' | 'running';

/** An empty file that says that a check waits, or that it runs. Names sort by the time of asking. */
interface Ticket {
  name: string;
  need: Need;
  limit: number;
  isRunning: boolean;
}

export interface TurnRequest {
  /** What the check needs whenever it runs. */
  need: Need;
  /** No other check of this clone may run meanwhile. */
  isAlone: boolean;
  signal: AbortSignal;
  onWait(): void;
}

/**
 * Runs the work when the machine has room for it. Undefined if the signal aborts first. Turns are
 * kept in files rather than the database, because they concern one machine and outlive no process.
 */
export async function withTurn<T>(
  ctx: Context,
  request: TurnRequest,
  work: () => Promise<T>,
): Promise<T | undefined> {
  const { signal, onWait } = request;
  const places = await takePlaces(ctx, request);
  const tryToStart = () => {
    for (const place of places) place.wait();
    if (!places.every((place) => place.mayStart())) return false;
    // Two that start at the same moment each see the other now, so at most one goes on.
    for (const place of places) place.run();
    const fits = places.every((place) => place.fits());
    for (const place of places) place.remove(fits ? 'waiting' : 'running');
    return fits;
  };

  let heartbeat: NodeJS.Timeout | undefined;
  try {
    for (let tries = 0; !tryToStart(); tries += 1) {
      if (tries === 0) onWait();
      await pause(LOOK_AGAIN, signal);
      if (signal.aborted) return undefined;
    }
    heartbeat = setInterval(() => {
      for (const place of places) place.run();
    }, SILENT_FOR / 8);
    return await work();
  } finally {
    clearInterval(heartbeat);
    for (const place of places) place.remove('waiting', 'running');
  }
}

/**
 * A check stands in its clone's line, and in that of all the user's clones on the machine. Running
 * alone concerns only the first: no project is held up by another unless its own settings say so.
 */
async function takePlaces(ctx: Context, { need, isAlone }: TurnRequest): Promise<Place[]> {
  const limit = (await ctx.settings()).parallel_checks ?? Number.POSITIVE_INFINITY;
  const own = join(ctx.repository.stateDir, 'turns', sha256(ctx.workspace.host).slice(0, 16));
  // A check that runs Baton holds a turn on the machine already, and would wait for itself.
  const isNested = Boolean(process.env.BATON_CHECK);
  const shared = isNested ? undefined : machineFolder('turns', processSpace());
  const warnOfOwn = (cause: string) =>
    ctx.warn(`Checks cannot take turns in ${own} (${cause}). Check its permissions and the disk.`);
  const warnOfShared = (cause: string) => {
    if (need === 'shared' && limit === Number.POSITIVE_INFINITY) return;
    ctx.warn(
      `Checks take turns within this clone only, because ${machineRoot()} cannot be used (${cause}). ` +
        'Mend that, or name another folder in BATON_MACHINE_DIR.',
    );
  };
  if (!isNested && !shared) warnOfShared('it cannot be written, or is not private');

  const id = [Date.now(), process.pid, randomId('turn')].join('.');
  return [
    new Place(own, { id, limit, need: isAlone ? 'alone' : need, onFault: warnOfOwn }),
    ...(shared ? [new Place(shared, { id, limit, need, onFault: warnOfShared })] : []),
  ];
}

/**
 * Names the processes that can tell by their ids whether each other is alive, which those of two
 * containers cannot. The host's name will not do: each clone keeps the one that it first knew.
 */
function processSpace(): string {
  return String(statIfPresent('/proc/self/ns/pid')?.ino ?? 'all');
}

interface PlaceTerms {
  id: string;
  need: Need;
  limit: number;
  /** Is told once why the folder cannot be used. The check goes on, since a pass out of turn is still a pass. */
  onFault(cause: string): void;
}

/** One check's tickets in one folder. */
class Place {
  readonly #folder: string;
  readonly #name: string;
  readonly #need: Need;
  readonly #limit: number;
  readonly #onFault: PlaceTerms['onFault'];
  #hasFailed = false;

  constructor(folder: string, { id, need, limit, onFault }: PlaceTerms) {
    this.#folder = folder;
    this.#name = `${id}.${need}.${limit}`;
    this.#need = need;
    this.#limit = limit;
    this.#onFault = onFault;
  }

  wait(): void {
    this.#write('waiting');
  }

  run(): void {
    this.#write('running');
  }

  remove(...states: State[]): void {
    try {
      for (const state of states) rmSync(this.#file(state), { force: true });
    } catch {
      // A ticket that stays behind lapses by itself, so it is not worth a check's result.
    }
  }

  mayStart(): boolean {
    return mayStart(this.#need, { ...this.#others(), limit: this.#limit });
  }

  fits(): boolean {
    return fitsBeside(this.#need, this.#others().running, this.#limit);
  }

  #others(): { running: Need[]; earlier: Need[] } {
    const all = this.#inFolder(() => readTickets(this.#folder)) ?? [];
    const tickets = all.filter(({ name }) => !name.startsWith(this.#name));
    const needsOf = (test: (ticket: Ticket) => boolean) =>
      tickets.filter(test).map(({ need }) => need);
    return {
      running: needsOf((ticket) => ticket.isRunning && !this.#wasOvertakenBy(ticket)),
      earlier: needsOf(({ isRunning, name }) => !isRunning && name < this.#name),
    };
  }

  /**
   * A check with a higher limit starts while this one waits. If it then counted against this one's
   * limit, a steady stream of them would keep this one waiting for ever.
   */
  #wasOvertakenBy({ name, need, limit }: Ticket): boolean {
    return name > this.#name && limit > this.#limit && fitsBeside(this.#need, [need], limit);
  }

  #write(state: State): void {
    this.#inFolder(() => {
      // Each time, because systems clear out their temporary folders.
      mkdirSync(this.#folder, { recursive: true, mode: 0o700 });
      writeFileSync(this.#file(state), '');
    });
  }

  #inFolder<T>(work: () => T): T | undefined {
    try {
      return work();
    } catch (error) {
      if (!this.#hasFailed) this.#onFault(codeOf(error) ?? messageOf(error));
      this.#hasFailed = true;
      return undefined;
    }
  }

  #file(state: State): string {
    return join(this.#folder, `${this.#name}.${state}`);
  }
}

/** Removes the tickets of processes that have died, and returns the rest in the order of asking. */
function readTickets(folder: string): Ticket[] {
  return readdirSync(folder)
    .sort()
    .flatMap((name) => {
      const [, pid, , word, most] = name.split('.');
      const need = NEEDS.find((one) => one === word);
      const touchedAt = statIfPresent(join(folder, name))?.mtimeMs;
      if (need === undefined || touchedAt === undefined) return [];
      if (isProcessAlive(Number(pid)) && Date.now() - touchedAt < SILENT_FOR) {
        // The ticket of an earlier release names no limit.
        const limit = Number(most) || Number.POSITIVE_INFINITY;
        return { name, need, limit, isRunning: name.endsWith('.running') };
      }
      rmSync(join(folder, name), { force: true });
      return [];
    });
}
