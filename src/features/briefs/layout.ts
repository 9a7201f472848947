import type { BriefSection } from '../../engine/feature.ts';
import { sum } from '../../kernel/collections.ts';
import { fenced } from '../../kernel/markdown.ts';
import { clip, oneLine } from '../../kernel/text.ts';
import { countTokens, cutToTokens } from '../../kernel/tokens.ts';

/** A section cut shorter than this says nothing, and is better left out. */
const SMALLEST_SHARE = 80;
const LEFT_OUT_TOKENS = 220;

/** Fits sections, most needed first, into a budget of tokens, and lists what did not fit. */
export function layOutBrief(sections: readonly BriefSection[], budget: number): string {
  const whole = sections.map(render);
  if (countTokens(whole.join('\n\n')) <= budget) return whole.join('\n\n');

  const needs = whole.map((text) => countTokens(text) + 1);
  const shares = shareOut(needs, budget - LEFT_OUT_TOKENS);
  const parts: string[] = [];
  const leftOut: string[] = [];
  sections.forEach((section, index) => {
    const share = shares[index] ?? 0;
    const fits = share >= (needs[index] ?? 0);
    if (share > 0) parts.push(render(fits ? section : shorten(section, share - 1)));
    if (fits) return;
    const title = clip(oneLine(section.title), 40);
    leftOut.push(`- ${share > 0 ? `The rest of "${title}"` : title}: ${section.source}`);
  });
  parts.push(cutToTokens(`## Left out\n${leftOut.join('\n')}`, LEFT_OUT_TOKENS));
  return parts.join('\n\n');
}

/** Short sections get all that they need; the long ones share the rest equally. */
function shareOut(needs: number[], budget: number): number[] {
  const cost = (kept: number[], cap: number) => sum(kept.map((need) => Math.min(need, cap)));
  const kept = [...needs];
  while (cost(kept, SMALLEST_SHARE) > budget) kept.pop();
  let cap = SMALLEST_SHARE;
  while (cap < budget && cost(kept, cap + 1) <= budget) cap += 1;
  return kept.map((need) => Math.min(need, cap));
}

function shorten(section: BriefSection, share: number): BriefSection {
  const title = cutToTokens(section.title, Math.floor(share / 2));
  for (let room = share; room > 0; room = Math.floor(room * 0.97)) {
    const body = cutToTokens(section.body, section.output ? Math.ceil(room / 2) : room);
    const output = section.output && cutToTokens(section.output, room - countTokens(body), 'end');
    const cut = { ...section, title, body: body === section.body ? body : `${body}…`, output };
    if (countTokens(render(cut)) <= share) return cut;
  }
  return { ...section, title, body: '', output: undefined };
}

function render({ topic, title, body, output }: BriefSection): string {
  const heading = `${topic === 'task' ? '#' : '##'} ${oneLine(title)}`;
  return [heading, body.trim(), output && fenced(output)].filter(Boolean).join('\n');
}
