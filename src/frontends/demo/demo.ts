import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { MINUTE, pause, SECOND } from '../../kernel/clock.ts';
import { unavailable } from '../../kernel/errors.ts';
import { shellQuote } from '../../kernel/text.ts';
import { runCommand } from '../../repo/commands.ts';
import { renderStatus } from '../cli/commands/status.ts';
import type { Shell } from '../cli/shell.ts';
import { facts, paragraphs, prose, section, style } from '../cli/terminal.ts';
import { type Hub, openHub } from '../library.ts';
import { Crew } from './crew.ts';
import { narrate, narrationLine } from './narration.ts';
import { showOnPage } from './showroom.ts';
import { isolateEnvironment, makeDemoFolder, setStage, WORKERS } from './stage.ts';

export interface DemoOptions {
  keep?: boolean;
  /** Afterwards, shows the repository on the web page until interrupted. */
  serve?: boolean;
}

const INTRODUCTION = `Three workers build a small program in a scratch repository, each a separate process that
speaks MCP from its own worktree. The workers, and the person who answers their question, are
scripted. Everything else is the real Baton, running the program's real tests.`;

const TIME_LIMIT = 5 * MINUTE;

export async function runDemo(shell: Shell, { keep, serve }: DemoOptions): Promise<void> {
  const say = (text: string) => (shell.wantsJson ? shell.note(text) : shell.print(text));
  isolateEnvironment();
  const folder = makeDemoFolder();
  const crew = new Crew();
  let hub: Hub | undefined;
  try {
    const root = await setStage(folder);
    hub = await openHub({ root, actor: 'person' });
    await hub.call('import_plan', { path: join(root, 'plan.json') });
    say(`${style.bold('Baton demo')}\n${INTRODUCTION}\n`);

    const { tasks } = await hub.call('list_tasks', { ready: true });
    WORKERS.forEach((name, index) => {
      crew.start({ name, worktree: join(folder, name), firstTask: tasks[index]?.task_id ?? '' });
    });
    await followWork(hub, crew, say, shell.interrupted);
    if (shell.interrupted.aborted) {
      shell.exitCode = 1;
      return;
    }

    const outcome = await gatherOutcome(hub, crew);
    shell.show({ ...outcome, repository: keep ? root : null }, () => `\n${renderOutcome(outcome)}`);
    if (outcome.status.remaining > 0) shell.exitCode = 1;
    if (keep) say(`\nThe repository is kept. Try: baton --root ${shellQuote(root)} log`);
    if (serve) await showOnPage(root, hub, say, shell.interrupted);
  } finally {
    crew.stop();
    await hub?.close();
    if (!keep) rmSync(folder, { recursive: true, force: true, maxRetries: 5 });
  }
}

/** Tells the story from the event log as it is written, and plays the person. */
async function followWork(hub: Hub, crew: Crew, say: (text: string) => void, stop: AbortSignal) {
  const start = Date.now();
  const line = (at: number, who: string, text: string) =>
    say(narrationLine((at - start) / SECOND, who, text));
  const { tasks } = await hub.call('list_tasks', {});
  let after = 0;
  for (let isLastLook = false; !isLastLook && !stop.aborted; await pause(100, stop)) {
    if (Date.now() - start > TIME_LIMIT)
      throw unavailable('DEMO_FAILED', 'The workers did not finish.');
    isLastLook = !crew.isWorking();
    const killed = crew.killed.splice(0);
    for (const event of (await hub.call('list_events', { after, limit: 1000 })).events) {
      after = event.event_id;
      const told = narrate(
        event,
        tasks.find(({ task_id }) => task_id === event.task_id)?.title ?? '',
      );
      if (told) line(Date.parse(event.at), ...told);
      if (event.type !== 'decision.raised') continue;
      await hub.call('answer_decision', {
        decision_id: String(event.data.decision_id),
        option: 'alphabetical',
      });
    }
    for (const name of killed) line(Date.now(), name, style.yellow('is killed half-way (SIGKILL)'));
  }
}

async function gatherOutcome(hub: Hub, crew: Crew) {
  const last = await hub.call('get_task', { task_id: 'command' });
  const folder = ('claims' in last && last.claims[0]?.worktree) || '.';
  const command = 'node bin/tally.js sample.txt';
  const { output } = await runCommand({ command, folder, timeout: MINUTE });
  return {
    takeover: crew.takeover,
    incident_report: (await hub.call('list_incident_reports', {})).reports[0],
    program: { command, output },
    status: await hub.call('get_status', {}),
  };
}

function renderOutcome(outcome: Awaited<ReturnType<typeof gatherOutcome>>): string {
  const { takeover, incident_report: report, program, status } = outcome;
  return paragraphs(
    takeover &&
      section(`The brief that ${takeover.worker} got when it took over`, prose(takeover.brief)),
    report &&
      section(
        'The incident report of that task',
        facts([
          ['Trigger', report.trigger_reason],
          ['Cause', report.root_cause_analysis],
          ['Resolution', report.resolution_actions.join(' ')],
          ['Advice', report.recommendations.join(' ')],
        ]),
      ),
    section(`The finished program: ${program.command}`, prose(program.output)),
    renderStatus(status),
  );
}
