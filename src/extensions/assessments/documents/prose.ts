import { inlineCode, inlineText, type MarkdownPart } from '../../../kernel/markdown.ts';
import type { MergedFinding } from '../findings.ts';
import { sectionTitle } from '../scoring.ts';

/** A heading with its body, or nothing if there is no body. */
export function under(heading: string, body: MarkdownPart): MarkdownPart {
  return body && `${heading}\n\n${body}`;
}

export function names(texts: readonly string[]): string {
  return inlineText(texts.join(', '));
}

export function areasOf({ sections }: MergedFinding): string {
  return names(sections.map(sectionTitle));
}

export function placesOf({ locations }: MergedFinding): string {
  return locations.map(inlineCode).join(', ');
}

/** A finding in its assessor's words, with whatever else is to be said of it in brackets. */
export function describeFinding(finding: MergedFinding, ...remarks: MarkdownPart[]): string {
  const said = [
    finding.isRated && finding.priority,
    placesOf(finding),
    finding.efforts.length > 0 && `effort: ${names(finding.efforts)}`,
    finding.mitigations.length > 0 && `mitigation: ${names(finding.mitigations)}`,
    ...remarks,
  ].filter(Boolean);
  return inlineText(finding.text) + (said.length > 0 ? ` (${said.join('; ')})` : '');
}
