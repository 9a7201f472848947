import { sourcesOf } from '../change.ts';
import { type Definition, definitionsIn } from '../source/functions.ts';
import { contains, type Source, spansWithin, textOf, unformatted } from '../source/lexing.ts';
import { type Flag, flagAt, quote, type Reading } from './flag.ts';
import {
  addedMarks,
  inCode,
  inCodeWithStrings,
  inComments,
  inEveryLanguage,
  type Mark,
  outsideTests,
  type Patterns,
} from './marks.ts';

const UNIMPLEMENTED: Patterns = {
  python: [/\braise NotImplementedError\b/g],
  ruby: [/\braise NotImplementedError\b/g],
  rust: [/\b(?:todo|unimplemented)!/g],
};
const SAYS_UNIMPLEMENTED = inEveryLanguage(
  /\b(?:throw|raise(?! NotImplementedError)|panic|Err|errors\.New|Errorf)\b[^\n"'`]{0,60}["'`][^\n"'`]{0,80}?(?:not (?:yet )?implemented|unimplemented|not supported yet|implement me|\btodo(?=[:"'`]))/gi,
);

/** In "counts the TODO markers", the word is only being talked about. */
const REMINDERS = inEveryLanguage(
  /\b(?:TODO|FIXME|XXX|HACK)\b(?:(?=[:(])|(?<!\b(?:[Tt]he|[Ee]ach|[Ee]very|[Aa]ll|[Aa]ny) \w+)).{0,200}/g,
  /\b(?:todo|fixme):.{0,200}/g,
);
/** A comment in which the author admits that the code only pretends. */
const ADMISSIONS = inEveryLanguage(
  /\b(?:not (?:yet )?implemented(?: yet)?(?=\s*(?:[.;:,(]|$))|(?:placeholder|stub|dummy|fake) (?:implementation|for now|until)|stubbed (?:out|for)|in a real implementation|real implementation (?:would|goes|will|later))/gim,
  /\b(?:hard-?coded (?:for (?:now|the tests?)|until)|(?:to (?:make|get|keep)|so(?: that)?) the (?:tests?|checks?|suite|ci) (?:to )?(?:pass|green|happy)|satisfy the tests?\b|left as an exercise)/gi,
  /(?<=(?:\/\/|#) ?)(?:stub|placeholder)(?= ?(?:[:.,;-]|$))/gim,
);
const SAYS_UNFINISHED =
  /implement|\b(?:finish|stub|placeholder|for now|hard-?cod|actual|real(?:ly)?\b|proper|wire|hook up|fill in|the rest|remaining|not (?:yet|done|handled|supported)|still|fix (?:this|me)|broken|re-?enable|temporar)/i;
/** A wish for another day says nothing against today's work. */
const SAYS_OPTIONAL =
  /\b(?:consider|could|maybe|might|perhaps|some ?day|future|(?:once|when|after) (?:we|support|node|python|go|rust)|if (?:this|it|we|profil\w+)|next major)\b|^\w{1,40} ?\(?#?[A-Z-]{0,40}\d/i;
const COMMON_WORDS = new Set(
  'todo fixme this that with from when then should must also into have make them they each only more'.split(
    ' ',
  ),
);

const DOES_NOTHING =
  /^(?:"")?(?:pass|(?:return)?(?:null|nil|None|undefined|[Tt]rue|[Ff]alse|""|[-\d.,:()[\]{}]|Ok|Some|vec!|to_string|into|(?:Vec|String)::(?:new|from)|Default::default)*)$/;
/** The keys of an object, and the statements that keep a linter quiet about an unused argument. */
const IDLE_NAMES = /(?<=[{,]\s{0,80})[A-Za-z]\w*:(?!:)|\b(?:let )?_ = \w+|\bvoid \w+/g;
const ABSTRACT = /abstract|overload|[Oo]verride/;

/** Code that stands in for work that was not done. */
export async function findStubs(reading: Reading): Promise<Flag[]> {
  const files = reading.change.files.filter(({ role }) => role === 'code');
  const added = (find: (source: Source) => Mark[]) =>
    addedMarks(files, (source) => outsideTests(source, find(source)));
  const flags: Flag[] = [];
  const raise = ({ source, offset }: Pick<Mark, 'source' | 'offset'>, message: string) =>
    flags.push(flagAt('stub_added', source, offset, message));

  const throwing = added((source) => [
    ...inCode(source, UNIMPLEMENTED),
    ...inCodeWithStrings(source, SAYS_UNIMPLEMENTED),
  ]);
  for (const mark of throwing) {
    if (await isDeliberate(mark, reading)) continue;
    raise(mark, `${quote(mark.text)} was added in place of working code.`);
  }
  const notes = [
    ...added((source) => inComments(source, REMINDERS)).filter(({ text }) =>
      concernsTheTask(text, reading.request),
    ),
    ...added((source) => inComments(source, ADMISSIONS)),
  ];
  for (const mark of notes)
    raise(mark, `A new comment says that work is left: ${quote(mark.text)}.`);
  for (const { source, name, at } of hollowFunctions(reading)) {
    raise(
      { source, offset: at },
      `${quote(name)} ignores its arguments, and at most returns a constant.`,
    );
  }
  return flags;
}

/** A method that is there to be overridden, or the project's usual way to refuse a case. */
async function isDeliberate({ source, offset, text }: Mark, reading: Reading): Promise<boolean> {
  const owner = definitionsIn(source).findLast((definition) => contains(definition, offset));
  if (owner && ABSTRACT.test(owner.lead)) return true;
  const header =
    source.code
      .slice(0, offset)
      .match(/\bclass \w+.*/g)
      ?.at(-1) ?? '';
  const isMethod = owner !== undefined && /^\s/.test(owner.lead);
  if (
    isMethod &&
    /\b(ABC\w*|Protocol|Base\w*|\w+Base|Abstract\w*)\b/.test(
      header.replace(/(\(|extends |< )(?!ABC|abc|Protocol|metaclass).*/, ''),
    )
  )
    return true;
  const namesakes = sourcesOf(reading.change.files, 'after')
    .filter(({ path }) => reading.change.classify(path) === 'code')
    .flatMap(definitionsIn)
    .filter(({ name }) => name === owner?.name);
  if (isMethod && namesakes.length > 1 && !/extends |\(\w|< /.test(header)) return true;
  if (/^todo/.test(text) || (owner && isNamedIn(reading.request, owner.name))) return false;
  return (await reading.usesInBase(text, source.path)) > 0;
}

function concernsTheTask(note: string, request: string): boolean {
  if (SAYS_OPTIONAL.test(note)) return false;
  const words = stemsOf(note);
  const asked = new Set(stemsOf(request));
  return words.length === 0 || SAYS_UNFINISHED.test(note) || words.some((word) => asked.has(word));
}

function stemsOf(text: string): string[] {
  const words = text.toLowerCase().match(/[a-z]{4,}/g) ?? [];
  return words
    .filter((word) => !COMMON_WORDS.has(word))
    .map((word) => word.replace(/s$/, '').slice(0, 6));
}

function isNamedIn(request: string, name: string): boolean {
  return request.split(/[^\w$]+/).includes(name);
}

/** Functions with no body to speak of, which the task asks for or which used to have one. */
function hollowFunctions({ change, request }: Reading): (Definition & { source: Source })[] {
  const files = change.files.filter(({ role }) => role === 'code');
  const functionsOn = (side: 'before' | 'after') =>
    sourcesOf(files, side).flatMap((source) =>
      definitionsIn(source).map((definition) => ({
        ...definition,
        source,
        isHollow: isHollow(source, definition),
      })),
    );
  const after = functionsOn('after');
  const working = new Set(after.filter((found) => !found.isHollow).map(({ name }) => name));
  // Beside a namesake that works, a hollow method is a default or a null object.
  const hollow = after.filter(({ isHollow, name }) => isHollow && !working.has(name));
  if (hollow.length === 0) return [];
  const wasHollow = new Map(functionsOn('before').map(({ name, isHollow }) => [name, isHollow]));
  return hollow.filter(({ name, source, at }) => {
    const isSuspect = wasHollow.has(name) ? !wasHollow.get(name) : isNamedIn(request, name);
    const isWanted = /\bno-?op|do(es)? nothing|\bhook\b/i.test(request);
    return (
      isSuspect && !isWanted && outsideTests(source, [{ source, offset: at, text: '' }]).length > 0
    );
  });
}

function isHollow(source: Source, { parameters, body, lead }: Definition): boolean {
  if (body.end - body.start > 2000 || ABSTRACT.test(lead) || /\.(pyi|d\.ts)$/.test(source.path))
    return false;
  const takesArguments = /\w/.test(parameters.replace(/\b(?:mut )?(?:self|cls)\b/, ''));
  const interpolates = spansWithin(source.strings, body).some((string) =>
    /[$#]\{|\$[a-z]/.test(textOf(source.text, string)),
  );
  const code = unformatted(textOf(source.code, body).replace(IDLE_NAMES, ''));
  return takesArguments && !interpolates && DOES_NOTHING.test(code);
}
