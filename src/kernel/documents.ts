import { invalid, messageOf } from './errors.ts';
import { LIMITS } from './limits.ts';

const FENCED = 'it is in a Markdown code fence; remove the ``` lines';

interface Position {
  line: number;
  column: number;
}

export interface JsonOptions {
  /** Allows comments and trailing commas, for a file that a person may have typed. */
  isLenient?: boolean;
}

export interface YamlOptions {
  /** Reads `1.10` and `007` as text, for a document in which they are names and not amounts. */
  keepsDigits?: boolean;
}

/** Parses JSON. Broken input is refused with its line and column, and so is deep nesting. */
export async function parseJson(
  text: string,
  name: string,
  { isLenient = false }: JsonOptions = {},
): Promise<unknown> {
  if (nestsTooDeep(text)) throw tooDeep(name);
  try {
    return JSON.parse(text);
  } catch (error) {
    // V8 names no position for half of its errors; a second, tolerant parser always does.
    const { parse, visit, printParseErrorCode } = await import('jsonc-parser');
    const onError = (code: number, offset: number, _length: number, row: number, at: number) => {
      const words = printParseErrorCode(code).replace(/(?<=[a-z])(?=[A-Z])/g, ' ');
      const problem = text.startsWith('```', offset) ? FENCED : words.toLowerCase();
      throw syntaxError(name, 'JSON', problem, { line: row + 1, column: at + 1 });
    };
    let depth = 0;
    // Brackets or quotes in a comment mislead the quick count above.
    const enter = () => {
      depth += 1;
      if (depth > LIMITS.requestDepth) throw tooDeep(name);
    };
    const leave = () => {
      depth -= 1;
    };
    const nesting = {
      onObjectBegin: enter,
      onArrayBegin: enter,
      onObjectEnd: leave,
      onArrayEnd: leave,
    };
    const options = { disallowComments: !isLenient, allowTrailingComma: isLenient };
    visit(text, { onError, ...nesting }, options);
    if (isLenient) return parse(text, [], options);
    throw syntaxError(name, 'JSON', messageOf(error));
  }
}

/** Counts brackets before parsing, so that a file of nothing else is refused at its start. */
export function nestsTooDeep(json: string): boolean {
  let depth = 0;
  let isInString = false;
  for (let index = 0; index < json.length; index += 1) {
    const character = json[index];
    if (character === '"') isInString = !isInString;
    else if (isInString) index += character === '\\' ? 1 : 0;
    else if (character === ']' || character === '}') depth -= 1;
    else if (character === '[' || character === '{') depth += 1;
    if (depth > LIMITS.requestDepth) return true;
  }
  return false;
}

/** Parses YAML. Broken input is refused with its line and column, and so is an alias bomb. */
export async function parseYaml(
  text: string,
  name: string,
  { keepsDigits = false }: YamlOptions = {},
): Promise<unknown> {
  if (/^\s*```/.test(text)) throw syntaxError(name, 'YAML', FENCED);
  const { readYaml, YamlFault } = await import('./yaml.ts');
  try {
    return readYaml(text, keepsDigits);
  } catch (error) {
    if (!(error instanceof YamlFault)) throw syntaxError(name, 'YAML', messageOf(error));
    if (error.kind === 'syntax') throw syntaxError(name, 'YAML', error.message, error.position);
    if (error.kind === 'depth') throw tooDeep(name);
    throw invalid('TOO_LARGE', `${name} is too large to read as YAML: ${error.message}.`);
  }
}

function tooDeep(name: string) {
  const limit = LIMITS.requestDepth;
  const message = `${name} is nested deeper than the limit of ${limit}. Flatten it.`;
  return invalid('TOO_DEEP', message, { limit });
}

function syntaxError(name: string, format: string, problem: string, position?: Position) {
  const where = position ? ` at line ${position.line}, column ${position.column}` : '';
  const message = `${name} is not valid ${format}${where}: ${problem}.`;
  return invalid('SYNTAX_ERROR', message, { ...position });
}
