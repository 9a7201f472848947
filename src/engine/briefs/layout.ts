import { groupBy, sum } from '../../kernel/collections.ts';
import { fenced } from '../../kernel/markdown.ts';
import { clip, listSome, oneLine, printable } from '../../kernel/text.ts';
import { countTokens, cutToTokens } from '../../kernel/tokens.ts';
import type { BriefSection } from '../feature.ts';

/** A section cut shorter than this says nothing, and is better left out. */
const SMALLEST_SHARE = 80;
const LEFT_OUT_TOKENS = 240;

/** How many shares a long section of a topic gets. Any other gets one. */
const WEIGHTS: Partial<Record<BriefSection['topic'], number>> = {
  review: 4,
  task: 3,
  answers: 2,
  failure: 2,
};

/**
 * Fits sections, most needed first, into a budget of tokens. It ends with a list of what did not fit,
 * and with `wayToAll`, a line on how to see everything.
 */
export function layOutBrief(sections: readonly BriefSection[], budget: number, wayToAll: string) {
  const whole = sections.map(render);
  if (countTokens(whole.join('\n\n')) <= budget) return whole.join('\n\n');

  const claims = sections.map((section, index) => ({
    need: countTokens(whole[index] ?? '') + 1,
    weight: WEIGHTS[section.topic] ?? 1,
  }));
  const shares = shareOut(claims, budget - LEFT_OUT_TOKENS);
  const parts: string[] = [];
  const omissions: Omission[] = [];
  sections.forEach((section, index) => {
    const share = shares[index] ?? 0;
    const fits = share >= (claims[index]?.need ?? 0);
    if (share > 0) parts.push(render(fits ? section : shorten(section, share - 1)));
    if (fits) return;
    const title = `"${clip(oneLine(section.title), 40)}"`;
    omissions.push({ what: share > 0 ? `the rest of ${title}` : title, source: section.source });
  });
  return [...parts, listOmissions(omissions, wayToAll)].join('\n\n');
}

/** Short sections get all that they need; the long ones share the rest by weight. */
function shareOut(claims: { need: number; weight: number }[], budget: number): number[] {
  const kept = [...claims];
  const sharesAt = (cap: number) => kept.map(({ need, weight }) => Math.min(need, cap * weight));
  while (sum(sharesAt(SMALLEST_SHARE)) > budget) kept.pop();
  let cap = SMALLEST_SHARE;
  while (cap < budget && sum(sharesAt(cap + 1)) <= budget) cap += 1;
  return sharesAt(cap);
}

interface Omission {
  what: string;
  source: string;
}

function listOmissions(omissions: Omission[], wayToAll: string): string {
  const lines = [...groupBy(omissions, ({ source }) => source)].map(([source, group]) => {
    const names = group.map(({ what }) => what);
    return `- ${listSome(names, 4)}: ${clip(oneLine(source), 160)}`;
  });
  for (let shown = lines.length; ; shown -= 1) {
    const more =
      shown < lines.length ? [`- and more, from ${lines.length - shown} other places`] : [];
    const list = ['## Left out', ...lines.slice(0, shown), ...more, wayToAll].join('\n');
    if (shown === 0 || countTokens(list) <= LEFT_OUT_TOKENS) return list;
  }
}

function shorten(section: BriefSection, share: number): BriefSection {
  const title = cutToTokens(section.title, Math.floor(share / 2));
  for (let room = share; room > 0; room = Math.floor(room * 0.97)) {
    const start = cutToTokens(section.body, section.output ? Math.ceil(room / 2) : room);
    const output = section.output && keepBothEnds(section.output, room - countTokens(start));
    const body = start === section.body ? start : `${start}…`;
    const cut = { ...section, title, body, output };
    if (countTokens(render(cut)) <= share) return cut;
  }
  return { ...section, title, body: '', output: undefined };
}

/** What failed is at the start of an excerpt from a check, and at the end of any other output. */
function keepBothEnds(output: string, room: number): string {
  if (countTokens(output) <= room) return output;
  const fromEnd = Math.floor(room / 3);
  return `${cutToTokens(output, room - fromEnd)}\n…\n${cutToTokens(output, fromEnd, 'end')}`;
}

function render({ topic, title, body, output }: BriefSection): string {
  const heading = `${topic === 'task' || topic === 'review' ? '#' : '##'} ${oneLine(title)}`;
  const text = closeFence(printable(body).trim());
  return [heading, text, output && fenced(output)].filter(Boolean).join('\n');
}

/** A code block that was cut, or never closed, would swallow the sections that follow it. */
function closeFence(text: string): string {
  let open: string | undefined;
  for (const [, fence = '', rest = ''] of text.matchAll(/^ {0,3}(`{3,}|~{3,})(.*)$/gm)) {
    if (open === undefined) open = fence.startsWith('`') && rest.includes('`') ? undefined : fence;
    else if (fence.startsWith(open) && rest.trim() === '') open = undefined;
  }
  return open === undefined ? text : `${text}\n${open}`;
}
