/** The columns at the start of a line in which quotations and lists may open. */
const DEEPEST_COLUMN = 64;
/** The marks of emphasis, links and tags that one paragraph, list item or table may have. */
const MOST_MARKS = 1000;
/** The cells of one row of a table. */
const MOST_CELLS = 200;
/** How much the parser may be given at once. */
export const MOST_LINES_AND_CELLS = 1000;

const OPENING = /^[\s\d>*+.)-]*/;
const NESTING_MARK = />|(?<!-)[*+.)-](?=\s)/g;
const INLINE_MARK = /[*_~[\]<@]/g;
const ENDS_PARAGRAPH = /^(?:\s*$| {0,3}(?:[*+-]|#{1,6}) +\S)/;

/**
 * Markdown's parser takes quadratic time, or runs out of stack, on deep nesting and on a paragraph
 * full of marks. Marks beyond these limits become their full-width forms, which are plain text that
 * looks much the same. Every character keeps its position.
 */
export function limitMarkdown(markdown: string): string {
  let marks = 0;
  return markdown.replace(/[^\r\n]*(?:\r\n?|\n|$)/g, (line) => {
    if (ENDS_PARAGRAPH.test(line)) marks = 0;
    let cells = 0;
    return line
      .replace(/\|/g, (mark) => (++cells > MOST_CELLS ? fullWidth(mark) : mark))
      .replace(OPENING, (opening) =>
        opening.replace(NESTING_MARK, (mark, column: number) =>
          column < DEEPEST_COLUMN ? mark : fullWidth(mark),
        ),
      )
      .replace(INLINE_MARK, (mark) => (++marks > MOST_MARKS ? fullWidth(mark) : mark));
  });
}

export function linesAndCellsIn(markdown: string): number {
  return markdown.match(/\r\n?|[\n|]/g)?.length ?? 0;
}

function fullWidth(mark: string): string {
  return String.fromCharCode(mark.charCodeAt(0) + 0xfee0);
}
