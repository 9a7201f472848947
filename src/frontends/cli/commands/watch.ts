import { type Sighting, watchAgents } from '../../../agents/launches/api.ts';
import { listRuns } from '../../../extensions/runs/api.ts';
import type { CommandSpec } from '../command.ts';
import { style } from '../terminal.ts';
import { describeSighting } from '../transcript-text.ts';

export const watch: CommandSpec = {
  name: 'watch',
  summary: "Replay and follow a task's output until it ends, or follow every agent at work.",
  examples: ['baton watch', 'baton watch 3', 'baton watch 3 --no-follow --full'],
  handlesInterrupt: true,
  configure(command) {
    command
      .argument('[id]', 'A task, or a launch. Default: all agents that are at work.')
      .option('--no-follow', 'Print what there is, and exit.')
      .option('--full', "Also print prompts, and tools' results and edits whole.");
  },
  async run(shell, command) {
    const [id]: (string | undefined)[] = command.processedArgs;
    const { follow, full = false } = command.opts<{ follow: boolean; full?: boolean }>();
    const sightings: Sighting[] = [];
    const onSighting = (sighting: Sighting) => {
      if (shell.wantsJson) sightings.push(sighting);
      else shell.print(describeSighting(sighting, { isFull: full, isLabelled: id === undefined }));
    };
    const connection = await shell.connection();
    const message = await connection.withContext(
      (ctx) => {
        const isRunAtWork = async () =>
          (await ctx.call(listRuns, { live: true, limit: 1 })).total > 0;
        return watchAgents(ctx, { id, follow, onSighting, isRunAtWork });
      },
      { signal: shell.interrupted },
    );
    shell.show({ events: sightings, message }, () => style.dim(message));
  },
};
