import { type AST, RegExpParser } from '@eslint-community/regexpp';

/** A text that can be made any length, by repeating its middle. */
export interface RepetitiveText {
  start: string;
  middle: string;
  end: string;
}

type Part = AST.Element | AST.Pattern;

const CHARACTERS = [...'a \n1A-_./\t:*#`=<>[(,"\'\\|é字'];
/** What follows the repetition is meant to make the match fail, which makes the engine go back. */
const ENDS = ['\u0001', '\n\u0001\n\u0001', ''];
const MOST_EXAMPLES = 8;

/**
 * The texts on which an expression is likeliest to go back and try again. Each leads up to one of its
 * loops, and then repeats what the loop takes, what follows the loop, or the whole way there.
 */
export function repetitiveTextsFor({ source, flags }: RegExp): RepetitiveText[] {
  const modes = { unicode: flags.includes('u'), unicodeSets: flags.includes('v') };
  const pattern = new RegExpParser().parsePattern(source, 0, source.length, modes);
  const texts = new Map<string, RepetitiveText>();

  const examplesOf = (part: Part): string[] => {
    if (part.type === 'Character') return [String.fromCodePoint(part.value)];
    if (part.type === 'Assertion' || part.type === 'Backreference') return [''];
    if (part.type === 'Quantifier') {
      return examplesOf(part.element).map((example) => example.repeat(part.min));
    }
    if ('alternatives' in part) {
      return part.alternatives.flatMap(({ elements }) => [
        elements.map((element) => examplesOf(element)[0]).join(''),
        elements.map((element) => examplesOf(element).at(-1)).join(''),
      ]);
    }
    const set = new RegExp(part.raw, flags.replace(/[gy]/g, ''));
    const members = [...CHARACTERS, ...part.raw].filter((character) => set.test(character));
    return members.length > 0 ? members.slice(0, MOST_EXAMPLES) : [''];
  };

  const visit = (part: Part, start: string, following: string[]): void => {
    if (part.type === 'Quantifier') {
      if (part.max === Number.POSITIVE_INFINITY) {
        const taken = examplesOf(part.element);
        const [first = ''] = taken;
        const onwards = following.flatMap((text) => [text, first + text]);
        for (const middle of [...taken, ...onwards].flatMap((text) => [text, start + text])) {
          if (middle !== '') add(start, middle);
        }
        if (start !== '') add('', start);
      }
      visit(part.element, start, following);
    } else if ('alternatives' in part) {
      for (const { elements } of part.alternatives) {
        let before = start;
        for (const [index, element] of elements.entries()) {
          const next = elements.slice(index + 1, index + 4).map((later) => examplesOf(later)[0]);
          const ways = next.map((_example, last) => next.slice(0, last + 1).join(''));
          visit(element, before, next.length > 0 ? ways : following);
          before += examplesOf(element)[0];
        }
      }
    }
  };

  const add = (start: string, middle: string) => {
    for (const end of ENDS) {
      // A letter in front keeps an alternative that is anchored at the start from taking it all.
      for (const lead of new Set([start, `a${start}`, `${start}a`])) {
        texts.set([lead, middle, end].join('\0'), { start: lead, middle, end });
      }
    }
  };

  visit(pattern, '', []);
  return [...texts.values()];
}
