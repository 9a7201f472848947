import { join } from 'node:path';
import { messageOf } from '../../kernel/errors.ts';
import { readTextIfPresent } from '../../kernel/files.ts';
import { clip, oneLine } from '../../kernel/text.ts';
import { runCommand } from '../../repo/commands.ts';
import type { SetupFinding } from '../../repo/setup/changes.ts';
import type { Client, HookEntries, ServerEntry } from '../client.ts';
import { instructionsIn } from '../config/instructions.ts';
import { HOOK_TIMEOUT, PROBE } from '../hooks/event.ts';
import { launcherFor } from '../setup/selection.ts';
import { type Diagnosis, failed, ok, warning } from './diagnosis.ts';
import { examineServer } from './server.ts';

/** Examines clients' files. A command that several of them share is run only once. */
export class ClientExaminer {
  readonly #root: string;
  readonly #verdicts = new Map<string, Diagnosis>();

  constructor(root: string) {
    this.#root = root;
  }

  async examine(client: Client): Promise<SetupFinding[]> {
    const { server, hooks, instructions } = client.files(this.#root, launcherFor(this.#root));
    const again = `Run \`baton init --clients ${client.name}\`.`;
    const examinations = {
      server: () => this.#server(server, again),
      hooks: () => this.#hooks(hooks, again),
      instructions: () => this.#instructions(instructions, again),
    };
    const findings: SetupFinding[] = [];
    for (const [part, examine] of Object.entries(examinations)) {
      const verdict = await examine().catch((error) =>
        failed(messageOf(error), `Mend the file. ${again}`),
      );
      findings.push({ subject: `${client.title} ${part}`, ...verdict });
    }
    return findings;
  }

  async #server(entry: ServerEntry, again: string): Promise<Diagnosis> {
    const invocation = entry.read(this.#read(entry.path));
    if (!invocation) return failed(`${entry.path} has no entry for Baton.`, again);
    if (invocation.argv.length === 0) {
      const detail = `${entry.path} names no command, so the server is remote and was not called.`;
      return warning(detail, 'Open its /healthz to see that it is up.');
    }
    return this.#once(JSON.stringify(invocation), () => examineServer(this.#root, invocation));
  }

  async #hooks(entries: HookEntries, again: string): Promise<Diagnosis> {
    const { commands, missing } = entries.read(this.#read(entries.path));
    if (missing.length > 0) {
      return failed(`${entries.path} has no hook for ${missing.join(', ')}.`, again);
    }
    for (const command of commands) {
      const verdict = await this.#once(command, () => this.#probe(command));
      if (verdict.status !== 'ok') return verdict;
    }
    return ok(`${entries.path} has them all, and they run`);
  }

  async #probe(command: string): Promise<Diagnosis> {
    const input = JSON.stringify({ hook_event_name: PROBE });
    const env = { CLAUDE_PROJECT_DIR: this.#root };
    const { output } = await runCommand({
      command,
      input,
      env,
      folder: this.#root,
      timeout: HOOK_TIMEOUT,
    });
    if (output.includes(`"${PROBE}":true`)) return ok('it runs');
    return failed(
      `\`${command}\` did not answer: ${clip(oneLine(output), 300) || 'it printed nothing.'}`,
      'Put baton on the PATH, or run `baton init --command COMMAND`.',
    );
  }

  async #instructions(path: string, again: string): Promise<Diagnosis> {
    const text = this.#read(path);
    if ((await instructionsIn(path).install(text)) === text) return ok(`${path} has Baton's block`);
    return warning(`Baton's block in ${path} is missing or out of date.`, again);
  }

  async #once(key: string, examine: () => Promise<Diagnosis>): Promise<Diagnosis> {
    const verdict = this.#verdicts.get(key) ?? (await examine());
    this.#verdicts.set(key, verdict);
    return verdict;
  }

  #read(path: string): string {
    return readTextIfPresent(join(this.#root, path))?.text ?? '';
  }
}
