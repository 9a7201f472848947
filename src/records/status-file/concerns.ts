import type { Digest } from '../../agents/handoffs/api.ts';
import type { HandoffRow } from '../../store/schema/handoffs.ts';

/** More than this from one handoff would bury every other agent's. */
const MOST_FROM_ONE = 20;

export interface DigestedHandoff {
  handoff: HandoffRow;
  digest: Digest;
}

/** A blocker, risk or question, as the latest handoff to mention it has it. */
export interface Concern<Item> {
  item: Item;
  text: string;
  handoff: HandoffRow;
}

/** The blockers, risks and questions of some handoffs, which are given oldest first. */
export function concernsOf(handoffs: DigestedHandoff[], openDecisionIds: ReadonlySet<string>) {
  const latestOf = new Map(handoffs.map(({ handoff }) => [threadOf(handoff), handoff.id]));
  // Handoffs give a blocker no status. It lasts as long as the escalation that it raised, or else
  // until its agent hands the same work off without it.
  const stillBlocks = (handoff: HandoffRow) =>
    handoff.decision_id === null
      ? latestOf.get(threadOf(handoff)) === handoff.id
      : openDecisionIds.has(handoff.decision_id);
  const blockers = follow(
    handoffs,
    (digest) => digest.blockers,
    (item) => item.description,
  );
  return {
    blockers: blockers.map((concern) => ({ ...concern, isOpen: stillBlocks(concern.handoff) })),
    risks: follow(
      handoffs,
      (digest) => digest.risks,
      (item) => item.description,
    ),
    questions: follow(
      handoffs,
      (digest) => digest.questions,
      (item) => item.question,
    ),
  };
}

function threadOf({ sender, task_id }: HandoffRow): string {
  return `${sender} ${task_id}`;
}

/**
 * Agents reuse ids such as R1, so an id refers to another agent's concern only when it comes with
 * no description.
 */
function follow<Item extends { id?: string | number | null | undefined }>(
  handoffs: DigestedHandoff[],
  itemsOf: (digest: Digest) => Item[],
  textOf: (item: Item) => string | null | undefined,
): Concern<Item>[] {
  const concerns: Concern<Item>[] = [];
  for (const { handoff, digest } of handoffs) {
    for (const item of itemsOf(digest).slice(0, MOST_FROM_ONE)) {
      const text = textOf(item)?.trim();
      const id = String(item.id ?? '');
      const index = concerns.findLastIndex((known) => {
        const hasSameId = id !== '' && id === String(known.item.id ?? '');
        return (
          known.text === text || (hasSameId && (!text || known.handoff.sender === handoff.sender))
        );
      });
      const [earlier] = index === -1 ? [] : concerns.splice(index, 1);
      concerns.push({ item, text: text || earlier?.text || id, handoff });
    }
  }
  return concerns;
}
