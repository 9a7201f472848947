import { unique } from '../../../kernel/collections.ts';
import { blocks, bullets, labelled, maskedText } from '../../../kernel/markdown.ts';
import { listSome, plural } from '../../../kernel/text.ts';
import { fieldLike } from '../../journal/api.ts';
import type { StatusEntry } from './entries.ts';
import type { Kind } from './vocabulary.ts';

const MOST_LISTED = 15;

export function entriesOfKind(entries: readonly StatusEntry[], kind: Kind): StatusEntry[] {
  return entries.filter(({ kinds }) => kinds[0] === kind);
}

/** From the first date in a text to the last. */
export function periodOf(text: string): string | undefined {
  const dates = unique(text.match(/\b\d{4}-\d\d-\d\d/g) ?? []).sort();
  return unique([dates[0], dates.at(-1)]).join(' to ') || undefined;
}

/** "Design" for "✅ Phase 2: Design (complete)". */
export function phaseName({ label, fields, header }: StatusEntry): string {
  const name = (header && fields.get('phase')) || label;
  const bare = name.replace(/^[^\p{L}]*(phase \d+\W+(?=\p{L}))?/iu, '');
  return /^[\p{L}\p{N}]+([ ./_&-]+[\p{L}\p{N}]+)*/u.exec(bare.split(' - ')[0] ?? '')?.[0] ?? name;
}

/** It is drawn from what the entries say, and makes nothing up where they say nothing. */
export function summaryOf(moving: readonly StatusEntry[], staying: readonly StatusEntry[]): string {
  const moved = (kind: Kind) => entriesOfKind(moving, kind);
  const part = (title: string, body: string) => body && `### ${title}\n\n${body}`;
  const outcome = (detail: RegExp) => (entry: StatusEntry) =>
    [entry.label, fieldLike(entry.fields, detail)].filter(Boolean).join(': ');
  const figure = ({ label, fields, header }: StatusEntry) =>
    header ? [...fields].map(([name, value]) => `${name} ${value}`).join(', ') : label;
  const others = [
    ['deliverable', 'completed deliverable'],
    ['query', 'answered query', 'answered queries'],
    ['escalation', 'resolved escalation'],
    ['rollback', 'closed rollback'],
    ['metric', 'historical metric'],
    ['action', 'completed action'],
  ] as const;
  return blocks(
    ...moved('phase').map((phase) =>
      part(`Phase: ${maskedText(phaseName(phase))}`, phaseSummary(phase)),
    ),
    part('Blockers Resolved', list(moved('blocker').map(outcome(/^(resolution|fix|outcome)/)))),
    part('Risks Mitigated or Accepted', list(moved('risk').map(outcome(/^mitigation/)))),
    part('Metrics at the Time', list(entriesOfKind(staying, 'metric').map(figure))),
    part('Handoffs', handoffSummary(moved('handoff'))),
    part(
      'Also Archived',
      bullets(
        others.map(
          ([kind, one, many]) => moved(kind).length > 0 && plural(moved(kind).length, one, many),
        ),
      ),
    ),
  );
}

function list(lines: string[]): string {
  const rest = lines.length - MOST_LISTED;
  return bullets([
    ...lines.slice(0, MOST_LISTED).map((line) => maskedText(line)),
    rest > 0 && `…and ${rest} more`,
  ]);
}

function periodOfEntries(entries: StatusEntry[]): string | undefined {
  return periodOf(entries.flatMap(({ label, fields }) => [label, ...fields.values()]).join(' '));
}

function phaseSummary(phase: StatusEntry): string {
  const field = (name: RegExp) => maskedText(fieldLike(phase.fields, name) ?? '', 300);
  return (
    labelled({
      Duration: periodOfEntries([phase]) ?? field(/^duration/),
      Agent: field(/^(agents?|owner|lead)\b/),
      Deliverables: field(/\b(deliverables?|outputs?)$/),
      Decisions: field(/\bdecisions?$/),
      Outcome: field(/^(outcome|result|summary|notes)/),
    }) || 'Completed.'
  );
}

function handoffSummary(handoffs: StatusEntry[]): string {
  if (handoffs.length === 0) return '';
  const agents = unique(handoffs.flatMap(({ fields }) => [fields.get('from'), fields.get('to')]));
  const names = agents.flatMap((agent) => (agent ? maskedText(agent, 60) : []));
  const parts = [
    plural(handoffs.length, 'handoff'),
    periodOfEntries(handoffs),
    names.length > 0 && `between ${listSome(names, 10)}`,
  ];
  return `${parts.filter(Boolean).join(', ')}.`;
}
