import { type Options, parse } from 'csv-parse/sync';
import { codeOf } from '../../../kernel/errors.ts';

/** A row's cells, or its text if its quotes make no sense. */
export type Row = string[] | string;

/**
 * Splits delimited text into rows. The library's lenient mode would let one unclosed quote swallow the
 * rows after it, so this reads strictly, and is lenient only with the row at which that fails.
 */
export function splitRows(text: string, delimiter: string): Row[] {
  const rows: Row[] = [];
  let rest = Buffer.from(text);

  /** Moves rows from the start of `bytes` to `rows`, and returns the code of what stopped that. */
  const take = (bytes: Buffer, options: Options = {}): string | undefined => {
    let taken = 0;
    try {
      parse(bytes, {
        ...options,
        delimiter,
        record_delimiter: '\n',
        relax_column_count: true,
        trim: true,
        on_record: (cells: string[], { bytes: end }) => {
          rows.push(cells);
          taken = end;
          return null;
        },
      });
      if (options.to === undefined) taken = bytes.length;
      return undefined;
    } catch (error) {
      return codeOf(error) ?? 'unreadable';
    } finally {
      rest = rest.subarray(taken);
    }
  };

  for (let fault = take(rest); fault !== undefined; fault = take(rest)) {
    const line = rest.subarray(0, rest.indexOf('\n') + 1 || rest.length);
    // A quote inside a bare cell, as in 5" disk, leaves the row's other quotes trustworthy.
    const extent = fault === 'INVALID_OPENING_QUOTE' ? rest : line;
    const before = rest.length;
    take(extent, { relax_quotes: true, to: 1 });
    if (rest.length < before) continue;
    rows.push(line.toString().trim());
    rest = rest.subarray(line.length);
  }
  return rows;
}
