import { invalid, messageOf } from './errors.ts';

/** Parses JSON. Broken input is refused with its line and column. */
export async function parseJson(text: string, name: string): Promise<unknown> {
  try {
    return JSON.parse(text);
  } catch (error) {
    // V8 names no position for half of its errors; a second, tolerant parser always does.
    const { visit, printParseErrorCode } = await import('jsonc-parser');
    const onError = (code: number, _offset: number, _length: number, row: number, at: number) => {
      const problem = printParseErrorCode(code).replace(/(?<=[a-z])(?=[A-Z])/g, ' ');
      throw syntaxError(name, 'JSON', problem.toLowerCase(), { line: row + 1, column: at + 1 });
    };
    try {
      visit(text, { onError }, { disallowComments: true, allowEmptyContent: false });
    } catch (located) {
      if (!(located instanceof RangeError)) throw located;
    }
    throw syntaxError(name, 'JSON', messageOf(error));
  }
}

/** Parses YAML. Broken input is refused with its line and column, and so is an alias bomb. */
export async function parseYaml(text: string, name: string): Promise<unknown> {
  const { parse, YAMLParseError } = await import('yaml');
  try {
    return parse(text, { merge: true, logLevel: 'error' });
  } catch (error) {
    const start = error instanceof YAMLParseError ? error.linePos?.[0] : undefined;
    const problem = messageOf(error).replace(/ at line \d+[\s\S]*/, '');
    throw syntaxError(name, 'YAML', problem, start && { line: start.line, column: start.col });
  }
}

function syntaxError(
  name: string,
  format: string,
  problem: string,
  position?: { line: number; column: number },
) {
  const where = position ? ` at line ${position.line}, column ${position.column}` : '';
  return invalid('SYNTAX_ERROR', `${name} is not valid ${format}${where}: ${problem}.`, position);
}
