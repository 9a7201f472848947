import { type Cell, style, table } from './terminal.ts';

export function mark(isGood: boolean): Cell {
  return isGood ? { text: '✓', style: style.green } : { text: '✗', style: style.red };
}

/** Ticked and open items, each with a remark: who vouches for it, or what it lacks. */
export function checklist(items: readonly [done: boolean, title: string, remark: string | null][]) {
  return table(
    [{}, {}, { shrinks: true }],
    items.map(([done, title, remark]) => [
      done ? mark(true) : '·',
      title,
      { text: remark ?? '', style: style.dim },
    ]),
  );
}
