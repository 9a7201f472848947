import { markedBlock } from '../../repo/setup/marked-block.ts';

/** Baton's sections, in the order in which a new file has them. */
const OWN_TITLES = {
  project: 'Project',
  phase: 'Phase History',
  blocker: 'Blockers',
  risk: 'Risks',
  deliverable: 'Deliverables',
  handoff: 'Handoff History',
  query: 'Queries',
  escalation: 'Escalations',
  rollback: 'Rollbacks',
  metric: 'Current Metrics',
  action: 'Next Actions',
  archives: 'Archive Reference',
} as const;
export type OwnSection = keyof typeof OWN_TITLES;

const NAMES = Object.keys(OWN_TITLES) as OwnSection[];

function markersOf(name: OwnSection) {
  return [`<!-- baton:begin ${name} -->`, `<!-- baton:end ${name} -->`] as const;
}

/** Where Baton's sections are, in lines counted from 0 and with both markers. */
export function ownRanges(lines: readonly string[]) {
  const trimmed = lines.map((line) => line.trimEnd());
  return NAMES.flatMap((name) => {
    const [begin, end] = markersOf(name);
    const [first, last] = [trimmed.indexOf(begin), trimmed.indexOf(end)];
    return first === -1 ? [] : [{ name, first, last: Math.max(first, last) }];
  });
}

/** A hand-kept file gets an archive reference when it is compressed, and is still hand-kept. */
export function isKeptByBaton(text: string): boolean {
  return ownRanges(text.split('\n')).some(({ name }) => name !== 'archives');
}

/**
 * Replaces what is between a section's markers, or adds the section at the end. Its heading stands
 * outside them, so that a person may rename it, move it, and write above and below it.
 */
export async function putSection(path: string, text: string, name: OwnSection, body: string) {
  const markers = markersOf(name);
  const isPresent = text.split('\n').some((line) => markers.some((one) => one === line.trimEnd()));
  const heading = `## ${OWN_TITLES[name]}`;
  const lastHeading = text.match(/^#{1,6} .*$/gm)?.at(-1);
  const ended = text.replace(/(?<=[^\n])$/, '\n');
  const gap = ended.endsWith('\n\n') || ended === '' ? '' : '\n';
  const prepared = isPresent
    ? text
    : lastHeading === heading
      ? ended
      : `${ended}${gap}${heading}\n`;
  return markedBlock({ path, purpose: 'status', markers, body }).install(prepared);
}
