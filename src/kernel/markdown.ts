import { oneLine, printable } from './text.ts';

/** Puts text in a code fence that nothing inside it can close. */
export function fenced(text: string, language = ''): string {
  const fence = '`'.repeat(Math.max(3, longestBacktickRun(text) + 1));
  return `${fence}${language}\n${printable(text).trimEnd()}\n${fence}`;
}

/** One line of code that nothing inside it can close. */
export function inlineCode(text: string): string {
  const line = oneLine(text);
  const ticks = '`'.repeat(longestBacktickRun(line) + 1);
  const padding = line.includes('`') ? ' ' : '';
  return `${ticks}${padding}${line}${padding}${ticks}`;
}

/** One line that stays text in a heading, a list item or a table cell. */
export function inlineText(text: string): string {
  return oneLine(text)
    .replace(/[\\`*[\]|~]|(?<![\p{L}\p{N}])_|_(?![\p{L}\p{N}])|^[#>+=-]/gu, '\\$&')
    .replace(/^(\d+)([.)])(?=\s|$)/, '$1\\$2')
    .replace(/&(?=#?\w+;)/g, '&amp;')
    .replaceAll('<', '&lt;');
}

/** Several lines as a quotation that cannot end a section, open a fence or forge a marker. */
export function quoted(text: string): string {
  const lines = printable(text).trim().split('\n');
  return lines.map((line) => `> ${inlineText(line)}`.trimEnd()).join('\n');
}

/** A table of cells that are already Markdown; pass other people's words through `inlineText`. */
export function markdownTable(header: readonly string[], rows: readonly string[][]): string {
  const line = (cells: readonly string[]) =>
    `| ${cells.map((cell) => cell.replace(/(?<!\\)\|/g, '\\|')).join(' | ')} |`;
  return [line(header), line(header.map(() => '---')), ...rows.map(line)].join('\n');
}

function longestBacktickRun(text: string): number {
  return (text.match(/`+/g) ?? []).reduce((longest, run) => Math.max(longest, run.length), 0);
}
