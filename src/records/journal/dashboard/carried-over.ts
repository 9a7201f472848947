import type { RootContent } from 'mdast';
import { linesOf, outlineOf, sectionsIn, textOf } from '../outline.ts';

const CURRENT =
  /\b(active|current|in progress|status summary|immediate|next (steps|actions)|open (items|questions|issues)|blockers?|to.?do)\b/i;
const PAST = /\b(history|learnings?|retrospective|completed?|resolved|metrics|sessions? \d)/i;
const FINISHED = /^\W*(merged|done|closed|resolved|completed?|shipped|cancell?ed)\W*$/i;
const MOST_EXCERPTS = 4;

/** Current work stands at the top of such a file; further down, "next steps" are long past. */
const LINES_READ = 400;

export type Excerpt = { title: string } & (
  | { header: string[]; rows: string[][] }
  | { items: string[] }
);

/** What a hand-written HANDOFF.md says is under way, as plain text. */
export function currentWorkIn(handoff: string): Excerpt[] {
  const sections = sectionsIn(outlineOf(handoff.split('\n', LINES_READ).join('\n')));
  const current = sections.filter(({ title }) => CURRENT.test(title) && !PAST.test(title));
  // If no heading names current work, use the start of the file.
  const chosen =
    current.length > 0 ? current : sections.filter(({ body }) => body.length > 0).slice(0, 1);
  return chosen.flatMap(({ title, body }) => excerptOf(title, body) ?? []).slice(0, MOST_EXCERPTS);
}

function excerptOf(title: string, body: RootContent[]): Excerpt | undefined {
  const table = body.find((node) => node.type === 'table');
  if (table) {
    const [header = [], ...rows] = table.children.map((row) =>
      row.children.slice(0, 6).map(textOf),
    );
    const status = header.findIndex((name) => /^(status|state)$/i.test(name));
    return { title, header, rows: rows.filter((row) => !FINISHED.test(row[status] ?? '')) };
  }
  const items = body.flatMap((node) => {
    if (node.type !== 'list') return linesOf(node);
    const open = node.children.filter(({ checked }) => !checked);
    return open.map((item) => {
      const [first, ...details] = linesOf(item);
      const action = details.find((line) => /^(action|next)\b/i.test(line));
      return [first, action].filter(Boolean).join('. ');
    });
  });
  return items.length > 0 ? { title, items } : undefined;
}
