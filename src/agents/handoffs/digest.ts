import { isRecord } from '../../kernel/collections.ts';
import { fromJson } from '../../store/json.ts';
import type { HandoffRow } from '../../store/schema/handoffs.ts';
import { handoffDocument } from './document.ts';

export type Digest = ReturnType<typeof digestOf>;

/** What readers of a handoff want from it, as plain text, whichever shape its free fields have. */
export function digestOf(handoff: HandoffRow) {
  const document = handoffDocument.parse(fromJson(handoff.document));
  const data = isRecord(document.data) ? document.data : {};
  const free = (...keys: string[]) => keys.flatMap((key) => linesOf(document[key] ?? data[key]));
  const { commands_executed, checks } = document.verification ?? {};
  return {
    summary: free('summary').join('\n'),
    reason: document.reason === document.summary ? [] : linesOf(document.reason),
    notes: free('notes').join('\n'),
    decisions: free('decisions', 'decisions_made'),
    deliverables: free('deliverables', 'artifacts'),
    files: [
      ...(document.files_created ?? []).map(({ path, purpose }) => joined(path, purpose)),
      ...free('files_modified'),
    ],
    commands: [
      ...(commands_executed ?? []).map(({ command, exit_code }) =>
        joined(command, typeof exit_code === 'number' ? `exit ${exit_code}` : ''),
      ),
      ...(checks ?? []).map(({ name, command, passed }) =>
        joined(command ?? name, passed ? 'passed' : 'not passed'),
      ),
    ],
    blockers: (document.blockers ?? []).map((blocker) => ({
      ...blocker,
      line: joined(blocker.description ?? blocker.id, blocker.resolution_path, '; way out: '),
    })),
    risks: (document.risks ?? []).map((risk) => ({
      ...risk,
      isOpen: risk.status !== 'mitigated' && risk.status !== 'accepted',
      line: joined(risk.description ?? risk.id, risk.mitigation, '; mitigation: '),
    })),
    questions: (document.open_questions ?? []).map((question) => ({
      ...question,
      isOpen: !question.answer && !/^(answered|resolved|closed)$/i.test(question.status ?? ''),
      line: joined(question.question ?? question.id, question.answer),
    })),
  };
}

/** What the next agent needs beside the next action, most urgent first. */
export function pointsOf(digest: Digest): string[] {
  const labelled = (label: string, lines: string[]) => lines.map((line) => `${label}: ${line}`);
  const open = (items: { isOpen: boolean; line: string }[]) =>
    items.filter(({ isOpen }) => isOpen).map(({ line }) => line);
  return [
    ...labelled('Reason', digest.reason),
    ...labelled(
      'Blocker',
      digest.blockers.map(({ line }) => line),
    ),
    ...labelled('Open question', open(digest.questions)),
    ...labelled('Risk', open(digest.risks)),
    ...labelled('Decided', digest.decisions),
    ...labelled('Delivered', digest.deliverables),
    ...labelled('Ran, by its own report', digest.commands),
    ...labelled('File', digest.files),
  ];
}

function linesOf(value: unknown): string[] {
  if (Array.isArray(value)) return value.map(textOf).filter(Boolean);
  if (isRecord(value)) return Object.entries(value).map(([key, item]) => joined(key, textOf(item)));
  return [textOf(value)].filter(Boolean);
}

function textOf(value: unknown): string {
  if (typeof value !== 'object' || value === null) return String(value ?? '').trim();
  return Object.values(value).map(textOf).filter(Boolean).join(', ');
}

function joined(first: unknown, second: unknown, separator = ': '): string {
  return [first, second].filter(Boolean).join(separator);
}
