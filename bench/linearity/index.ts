import { BatonError } from '../../src/kernel/errors.ts';
import { inlineCode } from '../../src/kernel/markdown.ts';
import { clip } from '../../src/kernel/text.ts';
import type { Benchmark, Figure } from '../benchmark.ts';
import { type Growth, MOST_GROWTH, measureGrowth } from './doubling.ts';

function figureOf(measure: string, { ratio, characters, ms }: Growth): Figure {
  return {
    measure: `${measure}: twice the text`,
    result: `${ratio.toFixed(1)}× (${ms.toFixed(0)} ms for ${characters} characters)`,
    goal: `≤ ${MOST_GROWTH}×`,
    isMet: ratio <= MOST_GROWTH,
  };
}

function shown(text: string): string {
  return inlineCode(clip(JSON.stringify(text).slice(1, -1), 100));
}

/** Reports each expression that is too slow, and how many there are. */
const expressions: Benchmark = {
  name: 'expressions',
  async run() {
    const { findExpressions } = await import('./expressions.ts');
    const { repetitiveTextsFor } = await import('./repetitive-texts.ts');
    const { meetsShortInput } = await import('./short-input.ts');
    const all = (await findExpressions()).filter((expression) => !meetsShortInput(expression));
    const slow: Figure[] = [];
    for (const { file, pattern } of all) {
      const read = (text: string) => text.match(pattern);
      for (const { start, middle, end } of repetitiveTextsFor(pattern)) {
        const textOf = (repeats: number) => start + middle.repeat(repeats) + end;
        const growth = await measureGrowth(textOf, read, { mostCharacters: 10_000, enoughMs: 3 });
        if (growth.ratio <= MOST_GROWTH) continue;
        const text = shown(`${start}«${middle}»${end}`);
        slow.push(
          figureOf(`${inlineCode(clip(pattern.source, 100))} in ${file}, on ${text}`, growth),
        );
        break;
      }
    }
    const measure = `Regular expressions that take over ${MOST_GROWTH}× as long on twice the text`;
    const result = `${slow.length} of ${all.length}`;
    return [...slow, { measure, result, goal: '0', isMet: slow.length === 0 }];
  },
};

/** Reports each parser's worst shape of text, and every other that is too slow. */
const parsers: Benchmark = {
  name: 'parsers',
  onRequest: true,
  async run() {
    const { READERS, textOf } = await import('./readers.ts');
    const figures: Figure[] = [];
    for (const { name, read, shapes } of READERS) {
      const readOrRefuse = async (text: string) => {
        try {
          await read(text);
        } catch (error) {
          if (!(error instanceof BatonError)) throw error;
        }
      };
      const growths: (Growth & { shape: string })[] = [];
      for (const shape of shapes) {
        const effort = { mostCharacters: 200_000, enoughMs: 100 };
        const growth = await measureGrowth((count) => textOf(shape, count), readOrRefuse, effort);
        growths.push({ ...growth, shape });
      }
      const worst = growths
        .sort((one, other) => other.ratio - one.ratio)
        .filter(({ ratio }, index) => index === 0 || ratio > MOST_GROWTH);
      figures.push(...worst.map((one) => figureOf(`${name}, on ${shown(one.shape)}`, one)));
    }
    return figures;
  },
};

export const linearity = [expressions, parsers];
