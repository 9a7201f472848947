import { Command } from 'commander';
import type { Benchmark } from '../benchmark.ts';
import { typedPath, wholeNumber } from '../options.ts';
import { measureCorpus } from './corpus.ts';
import { measureReplay, type Replay } from './replay.ts';

type Options = Partial<Replay> &
  Pick<Replay, 'count' | 'skip'> & { only?: string[]; replay?: string };

export const proof: Benchmark = {
  name: 'proof',
  onRequest: true,
  run(args) {
    const command: Command = new Command('npm run bench -- proof')
      .option('--only <names...>', 'languages or cases of the corpus, such as go or rust/ignore')
      .option('--replay <repository>', "replay a local repository's history instead", typedPath)
      .option('--check <command>', "the replayed project's check")
      .option('--setup <command>', 'what makes a fresh checkout ready to be checked')
      .option('--count <number>', 'how many code commits to replay', wholeNumber, 100)
      .option('--skip <number>', 'how many of the latest to pass over', wholeNumber, 0)
      .option('--record <file>', 'keep results here, and resume from them', typedPath)
      .parse(args, { from: 'user' });
    const { only, replay: repository, check, ...range } = command.opts<Options>();
    if (repository === undefined) return measureCorpus(only);
    if (check === undefined) command.error('--replay needs --check, such as --check "npm test".');
    return measureReplay({ ...range, repository, check });
  },
};
