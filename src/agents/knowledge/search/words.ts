import { unique } from '../../../kernel/collections.ts';

const WIDE = '\\p{Script=Han}\\p{Script=Hiragana}\\p{Script=Katakana}\\p{Script=Hangul}ー';
const WORD = new RegExp(`([${WIDE}]+)|(?:(?![${WIDE}])[\\p{L}\\p{M}\\p{N}])+`, 'gu');
const CAMEL_CASE_BOUNDARY = /(?<=[a-z\d])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})/;
const LONGEST_WORD = 64;

const STOP_WORDS = new Set(
  `a about after all am an and any are as at be because been before between both but by can could
  did do does don each for from had has have how i if in into is it its me my no not of on only or
  other our s should so some such t than that the their them then there these they this those
  through to too was we were what when where which while who why will with would you your`.split(
    /\s+/,
  ),
);

/** Without accents, and with full-width and other variant forms made plain. */
function plain(text: string): string {
  return text
    .normalize('NFKD')
    .replace(/[\u0300-\u036f]/g, '')
    .normalize('NFC');
}

/** Chinese and Japanese put no spaces between words, so each two neighbours stand in for one. */
function pairsIn(characters: string[]): string[] {
  return characters.slice(1).map((character, index) => characters[index] + character);
}

/** The words under which a text is found. `parseConfig` is also found as `parse` and `config`. */
export function wordsToIndex(text: string): string[] {
  const words: string[] = [];
  for (const [word, wide] of plain(text).matchAll(WORD)) {
    if (wide) {
      for (const part of [...wide, ...pairsIn([...wide])]) words.push(part);
    } else if (word.length <= LONGEST_WORD) {
      const lower = word.toLowerCase();
      const parts = lower === word ? [] : word.split(CAMEL_CASE_BOUNDARY);
      words.push(lower, ...(parts.length > 1 ? parts.map((part) => part.toLowerCase()) : []));
    }
  }
  return words;
}

/** The distinct words of a question that are worth looking for. Nothing in it is an operator. */
export function wordsToFind(question: string): string[] {
  const words = [...plain(question).matchAll(WORD)].flatMap(([word, wide]) => {
    const pairs = wide ? pairsIn([...wide]) : [];
    return pairs.length > 0 ? pairs : word.toLowerCase();
  });
  const findable = unique(words).filter((word) => word.length <= LONGEST_WORD);
  const telling = findable.filter((word) => !STOP_WORDS.has(word));
  return telling.length > 0 ? telling : findable;
}

/** Matches a word in any of its forms, roughly as the databases' stemmers would. */
export function patternFor(word: string): RegExp {
  const stem = word.replace(/(?<=.{3})(ations?|ions?|ing|ies|ied|ed|es|ly|[esy])$/, '');
  const root = stem.replace(/(?<=.{2})([^ls])\1$/, '$1');
  // A short word would otherwise be seen at the start of many that have nothing to do with it.
  const ending = root.length < 4 && root === word ? 's?(?![a-z])' : '';
  return new RegExp(/^[a-z]/.test(root) ? `(?<![a-z])${root}${ending}` : root, 'i');
}
