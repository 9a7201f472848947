/** Starts the text of every note, so that the relay can tell a transaction that stores one. */
export const NOTE_MARK = 'ledger-note';

/** A text whose two ends show whether a file holds all of it. */
export function memoryText(version: string, length: number) {
  return `begin ${version}\n\n${'word '.repeat(length / 5)}\n\nend ${version}`;
}

/** What every client asked and was told. An entry with no `reply` or `refusal` was never answered. */
export class Ledger {
  entries = [];

  enter(agent: string, tool: string, input) {
    const entry = { agent, tool, input };
    this.entries.push(entry);
    return entry;
  }

  callsOf(tool: string) {
    return this.entries.filter((entry) => entry.tool === tool);
  }

  verdicts() {
    return ['submit_review', 'approve_work', 'revise_work'].flatMap((tool) => this.callsOf(tool));
  }

  /** Each landing that the person was told of, as if it had been a call of its own. */
  landings() {
    const told = this.callsOf('land_work').flatMap(({ reply }) => reply?.landings ?? []);
    return told.filter(({ outcome }) => outcome === 'landed').map((reply) => ({ reply }));
  }

  lastTaskAdded() {
    return this.entries.findLast(({ tool, reply }) => tool === 'enqueue_task' && reply)?.reply
      .task_id;
  }

  /** How much the clients were told had been done, and how often each error was given. */
  totals() {
    return {
      calls: this.entries.length,
      completed: this.callsOf('complete_task').filter(({ reply }) => reply).length,
      verdicts: this.verdicts().filter(({ reply }) => reply).length,
      refusals: this.#refusals(),
    };
  }

  #refusals() {
    const counts = {};
    for (const { refusal } of this.entries) {
      if (refusal) counts[refusal.code] = (counts[refusal.code] ?? 0) + 1;
    }
    return counts;
  }
}
