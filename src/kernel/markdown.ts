import { maskSecrets } from './secrets.ts';
import { clip, head, oneLine, printable } from './text.ts';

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

/** Longer than any credential, so that one which straddles a cut is still recognised. */
const LOOKAHEAD = 4000;

/** The start of a text, with its credentials masked before anything cuts it. */
export function maskedHead(text: string, length: number): string {
  return maskSecrets(printable(head(text, length + LOOKAHEAD)));
}

/** A user's or an agent's text as one line of Markdown, shortened and with credentials masked. */
export function maskedText(text: string, length = 200): string {
  return inlineText(clip(oneLine(maskedHead(text, length)), length));
}

/** A name or a path as inline code, shortened and with credentials masked. */
export function maskedCode(text: string, length = 200): string {
  return inlineCode(clip(maskedHead(text, length), length));
}

export function markdownLink(label: string, path: string): string {
  const escaped = encodeURI(path).replace(
    /[()#?]/g,
    (mark) => `%${mark.charCodeAt(0).toString(16)}`,
  );
  return `[${label}](${escaped})`;
}

/** Anything but text is left out, so that a part can be written as `condition && text`. */
export type MarkdownPart = string | false | null | undefined;

export function blocks(...parts: MarkdownPart[]): string {
  return parts.filter(Boolean).join('\n\n');
}

export function bullets(items: readonly MarkdownPart[]): string {
  return items.flatMap((item) => (item ? `- ${item}` : [])).join('\n');
}

/** A list of `**Label**: value`, without the labels that have no value. */
export function labelled(entries: Record<string, MarkdownPart>): string {
  return bullets(
    Object.entries(entries).map(([label, value]) => value && `**${label}**: ${value}`),
  );
}

function longestBacktickRun(text: string): number {
  return (text.match(/`+/g) ?? []).reduce((longest, run) => Math.max(longest, run.length), 0);
}
