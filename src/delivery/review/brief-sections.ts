import type { Context } from '../../engine/context.ts';
import type { BriefSection, BriefSubject } from '../../engine/feature.ts';
import { blocks, fenced, inlineCode } from '../../kernel/markdown.ts';
import { fromJson } from '../../store/json.ts';
import type { LineComment, VerdictRow } from '../../store/schema/reviews.ts';
import type { Lookup, Reader } from '../../store/sql.ts';
import { placeOf } from './comments.ts';
import { selectVerdicts, verdictsOn } from './records.ts';
import { roundsOf } from './rounds.ts';

/** With more comments than this, each shows only its own line, so that they all fit. */
const MOST_WITH_NEIGHBOURS = 6;

export function sentBackLookups(_ctx: Context, { task }: BriefSubject): Lookup[] {
  return task ? [selectVerdicts.lookup({ taskId: task.id })] : [];
}

/** What reviewers asked for, until work that answers it has passed its checks. */
export async function sentBackSections(_ctx: Context, { task }: BriefSubject, reader: Reader) {
  const verdicts = task ? await verdictsOn(reader, task.id) : [];
  const last = verdicts.at(-1);
  if (!task || last?.verdict !== 'revise' || task.status === 'in_review') return [];
  const round = (await roundsOf(reader, task)).at(-1);
  if (round && round.claim.id !== last.claim_id) return [];

  // The last word comes first, since a person who is called in may overrule the agent before them.
  const requests = verdicts
    .filter(({ claim_id, verdict }) => claim_id === last.claim_id && verdict === 'revise')
    .reverse();
  const landed =
    last.landed_commit && `, after it had landed as ${last.landed_commit.slice(0, 12)}`;
  const section: BriefSection = {
    topic: 'review',
    title: `${task.id} was sent back`,
    body: blocks(
      `The work on this task passed its checks and was then sent back${landed ?? ''}. Start from ` +
        'that work, and deal with each point. If you disagree with one, say why as you finish.',
      ...requests.map(describeRequest),
    ),
    source: `\`baton review ${task.id}\``,
  };
  return [section];
}

/** A verdict with its comments and the lines that they are about, as Markdown. */
export function describeRequest(verdict: VerdictRow): string {
  const { reviewer, reviewer_kind, summary } = verdict;
  const comments = fromJson(verdict.comments);
  const who = `${reviewer} (${reviewer_kind === 'person' ? 'a person' : 'an agent'})`;
  if (summary === '' && comments.length === 0) {
    return `${who} gave no reason. Look for what the work lacks or gets wrong.`;
  }
  const isBrief = comments.length > MOST_WITH_NEIGHBOURS;
  return blocks(
    `${who} says: ${summary}`.trimEnd(),
    ...comments.map((comment) => describeComment(comment, isBrief)),
  );
}

function describeComment(comment: LineComment, isBrief: boolean): string {
  const side = comment.side === 'old' ? ', as it was before the change' : '';
  const heading = `${inlineCode(placeOf(comment))}${side}: ${comment.body}`;
  const lines = comment.excerpt?.split('\n').filter((line) => !isBrief || line.startsWith('>'));
  return lines ? `${heading}\n${fenced(lines.join('\n'))}` : heading;
}
