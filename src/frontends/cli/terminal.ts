import { createRequire } from 'node:module';
import { styleText } from 'node:util';
import type stringWidth from 'string-width';
import { head, oneLine, printable } from '../../kernel/text.ts';

type Format = Parameters<typeof styleText>[0];

function wantsColour(): boolean {
  const { NO_COLOR, FORCE_COLOR, TERM } = process.env;
  if (NO_COLOR) return false;
  if (FORCE_COLOR) return FORCE_COLOR !== '0';
  return process.stdout.isTTY === true && TERM !== 'dumb';
}

function styled(format: Format): (text: string) => string {
  return (text) =>
    text && wantsColour() ? styleText(format, text, { validateStream: false }) : text;
}

export const style = {
  bold: styled('bold'),
  dim: styled('dim'),
  red: styled('red'),
  green: styled('green'),
  yellow: styled('yellow'),
  blue: styled('blue'),
  cyan: styled('cyan'),
  magenta: styled('magenta'),
};

export type Style = (text: string) => string;

/** A cell's text is always made safe and cut to fit before its style is applied. */
export type Cell = string | number | null | undefined | { text: string; style: Style };

export interface Column {
  title?: string;
  align?: 'left' | 'right';
  /** The column gives up width when the terminal is too narrow. */
  shrinks?: boolean;
}

const GAP = '  ';
const NARROWEST = 12;

function widthOf(text: string): number {
  if (/^[ -~\u00ae-\u02ff…→✓✗█░]*$/.test(text)) return text.length;
  // Loading its Unicode tables would cost every command a tenth of its time.
  const library: { default: typeof stringWidth } = createRequire(import.meta.url)('string-width');
  return library.default(text);
}

function cutToWidth(text: string, width: number): string {
  if (widthOf(text) <= width) return text;
  let cut = head(text, 2 * width);
  while (widthOf(cut) >= width) cut = head(cut, cut.length - 1);
  return `${cut}…`;
}

/** Aligned columns without borders, so that the output also suits grep and cut. */
export function table(columns: readonly (Column | string)[], rows: readonly Cell[][]): string {
  const specs = columns.map(
    (column): Column => (typeof column === 'string' ? { title: column } : column),
  );
  const header = specs.map(({ title = '' }) => ({ text: title, style: style.dim }));
  const cells = [...(specs.some(({ title }) => title) ? [header] : []), ...rows].map((row) =>
    row.map((cell) =>
      typeof cell === 'object' && cell !== null
        ? { text: oneLine(cell.text), style: cell.style }
        : { text: oneLine(String(cell ?? '')), style: String },
    ),
  );
  const natural = specs.map((_spec, index) =>
    cells.reduce((widest, row) => Math.max(widest, widthOf(row[index]?.text ?? '')), 0),
  );
  const widths = fitWidths(specs, natural);
  const lines = cells.map((row) => {
    const padded = row.map((cell, index) => {
      const width = widths[index] ?? 0;
      const text = cutToWidth(cell.text, width);
      const padding = ' '.repeat(Math.max(0, width - widthOf(text)));
      return specs[index]?.align === 'right'
        ? padding + cell.style(text)
        : cell.style(text) + padding;
    });
    return padded.join(GAP).trimEnd();
  });
  return lines.join('\n');
}

function fitWidths(specs: Column[], natural: number[]): number[] {
  const widths = natural.map((width) => Math.min(width, 200));
  // Four columns are kept for an indent. Piped output has no width, and is not squeezed.
  const available = (process.stdout.columns || Number.POSITIVE_INFINITY) - 4;
  const used = () => widths.reduce((total, width) => total + width + GAP.length, -GAP.length);
  while (used() > available) {
    const shrinkable = widths.map((width, index) => (specs[index]?.shrinks ? width : 0));
    const widest = Math.max(...shrinkable);
    if (widest <= NARROWEST) break;
    widths[shrinkable.indexOf(widest)] = widest - 1;
  }
  return widths;
}

export function indent(text: string, depth = 2): string {
  return text.replace(/^(?=.)/gm, ' '.repeat(depth));
}

/** Other people's text over several lines, with nothing in it that could repaint the terminal. */
export function prose(text: string): string {
  return printable(text).trimEnd();
}

type Part = string | false | null | undefined | 0;

export function lines(...parts: Part[]): string {
  return parts.filter(Boolean).join('\n');
}

export function paragraphs(...parts: Part[]): string {
  return parts.filter(Boolean).join('\n\n');
}

/** A heading over an indented body, or nothing if the body is empty. */
export function section(title: string, body: Part): string {
  return body ? `${style.bold(title)}\n${indent(body)}` : '';
}

/** Labels beside their values. Those without a value are left out. */
export function facts(entries: [label: string, value: Cell | false][]): string {
  const rows = entries.flatMap(([label, value]) =>
    value || value === 0 ? [[{ text: label, style: style.dim }, value]] : [],
  );
  return table([{}, { shrinks: true }], rows);
}

export function progressBar(done: number, total: number, width = 20): string {
  const filled = total === 0 ? 0 : Math.floor((done / total) * width);
  return style.green('█'.repeat(filled)) + style.dim('░'.repeat(width - filled));
}
