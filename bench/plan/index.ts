import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { Command, Option } from 'commander';
import type { Benchmark, Figure } from '../benchmark.ts';
import { typedPath, wholeNumber } from '../options.ts';
import { BATON } from '../scratch.ts';
import { PARTS, type Part, type Scale } from './parts.ts';

interface Options extends Scale {
  only?: string[];
  baseline?: string;
}

/** From a plan to a landed branch, for this build and for another beside it. */
export const plan: Benchmark = {
  name: 'plan',
  onRequest: true,
  async run(args) {
    const command: Command = new Command('npm run bench -- plan')
      .addOption(new Option('--only <parts...>', 'the parts to run').choices(Object.keys(PARTS)))
      .option('--baseline <folder>', 'a built checkout of Baton to measure as well', typedPath)
      .option('--seconds <number>', 'how long an agent and a check take', wholeNumber, 10)
      .option('--files <number>', 'the size of the large repository', wholeNumber, 50_000)
      .parse(args, { from: 'user' });
    const { only, baseline, ...scale } = command.opts<Options>();
    const other = baseline && join(baseline, 'dist/cli.js');
    if (other && !existsSync(other)) command.error(`${other} does not exist. Build it first.`);
    if (scale.seconds === 0) command.error('--seconds must be at least 1.');

    const figures: Figure[] = [];
    for (const [name, part] of Object.entries(PARTS)) {
      if (only && !only.includes(name)) continue;
      const { value, result } = await measure(part, BATON, scale);
      const goal = `≤ ${part.most}${part.unit}`;
      figures.push({ measure: part.measure(scale), result, goal, isMet: value <= part.most });
      if (!other) continue;
      const before = await measure(part, other, scale);
      figures.push({ measure: 'The baseline', result: before.result, goal: '' });
    }
    return figures;
  },
};

async function measure(part: Part, cli: string, scale: Scale) {
  const { value, detail } = await part.run(cli, scale);
  return { value, result: `${Number(value.toFixed(2))}${part.unit} (${detail})` };
}
