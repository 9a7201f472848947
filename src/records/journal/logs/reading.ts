import type { Nodes, RootContent } from 'mdast';
import {
  contentOf,
  fieldLike,
  fieldsIn,
  linesOf,
  outlineOf,
  sectionsIn,
  textOf,
} from '../outline.ts';

/** The headings and labels under which people write each part of a log. */
const NAMES = {
  date: /^(session )?(date|started|timestamp)$/i,
  branch: /^((git|current|working|feature|pr) )?branch$/i,
  commit: /^((start|starting|base|initial|head) (commit|sha)( sha)?|commit( sha)?|sha)$/i,
  objective: /^(session |primary )?(objectives?|goals?|purpose|mission|task( description)?)$/i,
  checklist: /\b(protocol|compliance|checklist)\b|^session (start|end)\b/i,
  work: /\bwork (log|done|performed|completed|tracking|summary)\b|^work(log)?$|\b(task|progress|activity|execution) (log|summary)\b|^session (log|actions|timeline|notes)$|\b(actions taken|changes made|what (was|i|we) (done|did)|findings|analysis performed|implementation details|results)\b|^(tasks|progress|timeline|changes|decisions( made)?)$/i,
  references:
    /\b(references?|related|see also|artifacts?|deliverables?|sources|links|commits|pr context|files (created|modified|updated|changed))\b/i,
  summary: /\b(summary|outcomes?|results?|verdict|conclusions?|final status|tl;dr)\b/i,
  notes:
    /\bnext (session|steps?|actions?|agent|time)\b|\b(follow.?ups?|open items|action items|remaining work|continuation|handoff notes)\b|^(notes|recommendations?)$/i,
} as const;

/** What a template leaves behind, or Baton writes where it was told nothing. */
const PLACEHOLDER =
  /^(todo|tbd|unknown|not recorded|none were left|y{4}-mm-dd|\[[^\]]*\]|\{.*\}|<.*>|[\s.…?_-]*)\.?$/i;
const TICKED = /\[(x|pass(ed)?|done|complete)\]|[✅✔✓☑]|\b(pass(ed)?|done|complete[d]?|yes)\b/i;
const UNTICKED = /\[ ?\]|[❌✗]|\b(fail(ed)?|skipped|pending|not (yet|done|read))\b/i;
const BRIEF = /\b(brief(ing)?|handoff|dashboard|context (was )?retriev\w+|memories)\b/i;
const LATER_STEP = /\b(updated?|commit(ted)?|write|wrote)\b/i;

export type ReadLog = ReturnType<typeof readLog>;

/** Finds the parts of a log, however its writer laid them out. What is lacking is undefined. */
export function readLog(markdown: string, fileName: string) {
  const document = outlineOf(markdown);
  const fields = fieldsIn(contentOf(document));
  // The title names the topic, and would pass "Summary of the review" off as a summary.
  const title = document.sections.length === 1 ? document.sections[0] : undefined;
  const parts = [
    ...sectionsIn(document)
      .filter((section) => section !== title || section.sections.length === 0)
      .map((section) => ({ name: section.title, nodes: contentOf(section) })),
    ...sectionsIn(document).flatMap(({ body }) => partsUnderBoldLines(body)),
  ].map(({ name, nodes }) => ({ name: name.replace(/^[^\p{L}]+|(?<![\s:])[\s:]+$/gu, ''), nodes }));

  const named = (name: RegExp) => parts.filter((part) => name.test(part.name));
  const field = (name: RegExp) => filledIn(fieldLike(fields, name));
  const section = (name: RegExp) =>
    named(name)
      .flatMap(({ nodes }) => nodes.filter(({ type }) => type !== 'heading').flatMap(linesOf))
      .find(filledIn);
  const checklist = named(NAMES.checklist).flatMap(({ nodes }) => nodes);

  return {
    date: [field(NAMES.date), title?.title, fileName]
      .map((text) => text && (/\d{4}-\d\d-\d\d/.exec(text)?.[0] ?? spelledDate(text)))
      .find(Boolean),
    branch: field(NAMES.branch),
    commit: field(NAMES.commit),
    objective: field(NAMES.objective) ?? section(NAMES.objective),
    title: document.sections[0]?.title,
    hasChecklist: checklist.length > 0,
    hasWorkLog: named(NAMES.work).some(({ nodes }) => nodes.length > 0),
    hasReferences: named(NAMES.references).length > 0 || field(NAMES.references) !== undefined,
    hasNotesSection: named(NAMES.notes).length > 0 || field(NAMES.notes) !== undefined,
    wasBriefed: checklist
      .flatMap(stepsIn)
      .some(({ text, isTicked }) => isTicked && BRIEF.test(text) && !LATER_STEP.test(text)),
    summary: section(NAMES.summary) ?? field(NAMES.summary),
    notes: section(NAMES.notes) ?? field(NAMES.notes),
    admitsFailure: /^fail/i.test(fields.get('protocol compliance') ?? ''),
  };
}

function filledIn(text: string | undefined): string | undefined {
  return text === undefined || PLACEHOLDER.test(text) ? undefined : text;
}

function spelledDate(text: string): string | undefined {
  const isSpelled = /^(\w+ \d\d?,|\d\d? [a-z]+) \d{4}$/i.test(text);
  const time = isSpelled ? Date.parse(`${text} UTC`) : Number.NaN;
  return Number.isNaN(time) ? undefined : new Date(time).toISOString().slice(0, 10);
}

/** Many writers use a line in bold where a heading would be. */
function partsUnderBoldLines(body: RootContent[]) {
  const parts: { name: string; nodes: RootContent[] }[] = [];
  for (const node of body) {
    const [first, ...rest] = node.type === 'paragraph' ? node.children : [];
    const after = rest.map((child) => ('value' in child ? child.value : '…')).join('');
    if (first?.type !== 'strong' || !/^:?\s*(\n|$)/.test(after)) parts.at(-1)?.nodes.push(node);
    else parts.push({ name: textOf(first), nodes: [{ type: 'paragraph', children: rest }] });
  }
  return parts.map(({ name, nodes }) => ({
    name,
    nodes: nodes.filter((node) => /[^\s:]/.test(textOf(node))),
  }));
}

/** The steps of a checklist, whether it is a task list, a table or plain lines. */
function stepsIn(node: Nodes): { text: string; isTicked: boolean }[] {
  if (node.type === 'listItem' && typeof node.checked === 'boolean') {
    return [{ text: linesOf(node)[0] ?? '', isTicked: node.checked }];
  }
  if (['list', 'listItem', 'blockquote'].includes(node.type) && 'children' in node) {
    return node.children.flatMap(stepsIn);
  }
  return linesOf(node).map((text) => ({
    text,
    isTicked: TICKED.test(text) && !UNTICKED.test(text),
  }));
}
