import { groupBy } from '../../../kernel/collections.ts';
import type { ImportFindings } from '../findings.ts';
import type { Source, SourceTask } from '../source.ts';
import { readItems, statusOf } from './checklist.ts';
import { bodyOf, type Item, readOutline, type Section } from './outline.ts';

const NUMBERED = /^\**(T\d{2,}[a-z]?|TX{2,})\b[*:.]*\s*((?:\[(?:P|US\d+)\]\s*)*)(.*)$/is;
const STATED_LINKS = /\((?:depends on|after|blocked by):? ([^()]*)\)/gi;
const PHASE_FACT = /^\*\*(?:Purpose|Goal|Independent Test)\b/i;

/** Each task of a step waits for all of the step before, so this bounds the links of one task. */
const WIDEST_STEP = 50;

interface SpecKitItem {
  item: Item;
  task: SourceTask & { id: string };
  isParallel: boolean;
}

export function isSpecKit(text: string): boolean {
  const { items } = readOutline(text);
  const numbered = items.filter((item) => NUMBERED.test(item.text));
  return numbered.length > 0 && numbered.length * 2 >= items.filter((item) => !item.parent).length;
}

/** Reads Spec Kit's tasks.md, and infers the order that its phases and `[P]` marks stand for. */
export function readSpecKit(text: string, findings: ImportFindings): Source {
  const items = readItems(text, findings);
  const tasks = new Map<Item, SourceTask>();
  const ordered: SpecKitItem[] = [];
  const goals = new Map(
    [...groupBy(items, phaseOf).keys()].map((phase) => [
      phase,
      phase?.prose.filter((line) => PHASE_FACT.test(line)),
    ]),
  );
  for (const item of items) {
    const [, number, marks = '', title = item.text] = NUMBERED.exec(item.text) ?? [];
    const id = number?.toUpperCase();
    if (id?.startsWith('TX')) {
      findings.add('NOT_WORK', `line ${item.line}`, `is a placeholder: ${item.text}`);
      continue;
    }
    const phase = phaseOf(item);
    const goal = goals.get(phase) ?? [];
    const task: SourceTask = {
      id,
      where: id ?? `line ${item.line}`,
      title,
      description: [bodyOf(item) || (goal.length > 0 && title), ...goal]
        .filter(Boolean)
        .join('\n\n'),
      status: statusOf(item),
      priority: /\(Priority: *(P[0-4])\)/i.exec(phase?.title ?? '')?.[1],
      after: [...title.matchAll(STATED_LINKS)].flatMap(([, list = '']) => idsIn(list)),
      parent: item.parent && tasks.get(item.parent),
      details: { phase: phase?.title, story_refs: marks.toUpperCase().match(/US\d+/g) ?? [] },
    };
    tasks.set(item, task);
    if (id && !task.parent)
      ordered.push({ item, task: Object.assign(task, { id }), isParallel: /\[P\]/i.test(marks) });
  }
  inferOrder(ordered);
  const heading = items[0]?.sections.find(({ level }) => level === 1);
  const title = heading?.title.replace(/^Tasks: */i, '');
  return { name: undefined, title, tasks: [...tasks.values()] };
}

function phaseOf({ sections }: Item): Section | undefined {
  return (
    sections.find(({ title }) => /^Phase\b/i.test(title)) ?? sections.find(({ level }) => level > 1)
  );
}

/** The ids in `T012, T014-T016`. */
function idsIn(list: string): string[] {
  const mentions = list.toUpperCase().matchAll(/\bT(\d+)([A-Z]?)\b(?: ?[-–] ?T?(\d+))?/g);
  return [...mentions].flatMap(([, first = '', letter, last]) => {
    const length = Number(last) - Number(first) + 1;
    if (!(length > 1 && length <= 1000)) return `T${first}${letter}`;
    const numbers = Array.from({ length }, (_, step) => String(Number(first) + step));
    return numbers.map((number) => `T${number.padStart(first.length, '0')}`);
  });
}

/** Phases follow each other, except that user stories run side by side. */
function inferOrder(entries: SpecKitItem[]): void {
  let foundation: string[] = [];
  let storyEnds: string[] = [];
  for (const [phase, members] of groupBy(entries, ({ item }) => phaseOf(item))) {
    const isStory = /\buser story\b|\bUS\d/i.test(phase?.title ?? '');
    let before = isStory || storyEnds.length === 0 ? foundation : storyEnds;
    for (const step of stepsOf(members)) {
      for (const { task } of step) task.inferred = before;
      before = step.map(({ task }) => task.id);
    }
    if (isStory) storyEnds.push(...before);
    else [foundation, storyEnds] = [before, []];
  }
}

/** Neighbours under one heading that are marked `[P]` are one step. Any other task is its own. */
function stepsOf(entries: SpecKitItem[]): SpecKitItem[][] {
  const steps: SpecKitItem[][] = [];
  for (const entry of entries) {
    const step = steps.at(-1) ?? [];
    const isBeside =
      entry.isParallel && step[0]?.isParallel && step[0].item.sections === entry.item.sections;
    if (isBeside && step.length < WIDEST_STEP) step.push(entry);
    else steps.push([entry]);
  }
  return steps;
}
