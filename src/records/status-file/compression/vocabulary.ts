/** The kinds of section that compression knows: what people call one, and its entries when over. */
const KINDS = {
  phase: { noun: /^phases?$/, over: 'completed?|done|finished|approved|passed|skipped' },
  blocker: { noun: /^blockers?$/, over: 'resolved|closed|fixed|cleared|unblocked|done' },
  risk: { noun: /^risks?$/, over: 'mitigated|accepted|closed|resolved|retired' },
  deliverable: { noun: /^deliverables?$/, over: 'completed?|done|delivered|finished|shipped' },
  handoff: { noun: /^hand-?(offs?|overs?)$/, over: 'archived' },
  query: { noun: /^(query|queries|questions?)$/, over: 'answered|resolved|closed' },
  escalation: { noun: /^escalations?$/, over: 'resolved|closed|answered|withdrawn' },
  rollback: { noun: /^rollbacks?$/, over: 'closed|rejected' },
  metric: { noun: /^metrics?$/, over: 'historical|superseded' },
  action: { noun: /^(actions?|steps)$/, over: 'completed?|done|finished|cancell?ed' },
} as const;
export type Kind = keyof typeof KINDS;

const PAST = /^(completed?|done|finished|resolved|closed|mitigated|accepted|answered|historical)$/;
const EARLIER = /^(history|previous|past|earlier|older)$/;
const PRESENT = /^(active|open|current|pending|next|in|progress|upcoming|latest|last|outstanding)$/;
const NEUTRAL =
  /^(and|log|register|tracker|tracking|status|items|recent|known|key|agent|project|issues|quality)$/;

const UNDER_WAY = 'active|open|pending|current|ongoing|blocked|in.progress|not started|todo';
const TICK = /[✅✔✓☑]/u;

export interface Topic {
  /** Empty for a title such as "Resolved", which takes its parent's. */
  kinds: Kind[];
  /** The state assumed for an entry that does not give its own. */
  tense: 'past' | 'present' | undefined;
}

export function isKind(name: string): name is Kind {
  return Object.hasOwn(KINDS, name);
}

/** Undefined unless every word is known: "Risk Model Design" is not a list of risks. */
export function topicOf(title: string, inherited: Kind[] = []): Topic | undefined {
  const words = title
    .toLowerCase()
    .replace(/\([^()]*\)/g, '')
    .match(/\p{L}[\p{L}-]*/gu)
    ?.flatMap((word) => (word.startsWith('hand') ? word : word.split('-')));
  if (!words) return undefined;
  const kindOf = (word: string) =>
    (Object.keys(KINDS) as Kind[]).find((k) => KINDS[k].noun.test(word));
  const isKnown = (word: string) =>
    kindOf(word) || [PAST, EARLIER, PRESENT, NEUTRAL].some((pattern) => pattern.test(word));
  if (!words.every(isKnown)) return undefined;
  const named = words.flatMap((word) => kindOf(word) ?? []);
  const kinds = named.length > 0 ? named : inherited;
  const has = (pattern: RegExp) => words.some((word) => pattern.test(word));
  // "Blocker History" may well list one that still stands; a phase or a figure in history is over.
  const endsWithTime = kinds.some((kind) => kind === 'phase' || kind === 'metric');
  const isPast = has(PAST) || (endsWithTime && has(EARLIER));
  return { kinds, tense: has(PRESENT) ? 'present' : isPast ? 'past' : undefined };
}

/** Whether a status such as "✅ Resolved on Monday" ends an entry. "Not resolved" does not. */
export function isFinalStatus(status: string, kinds: readonly Kind[]): boolean {
  const words = status.replace(/^[^\p{L}]+/u, '');
  if (words === '') return TICK.test(status);
  return new RegExp(`^(${endings(kinds)})(?![\\p{L}?])`, 'iu').test(words);
}

/**
 * What a line says of itself, as in "Flaky login (resolved)". The word must stand apart from the
 * rest, or "Complete the migration" would be taken for done. Undefined if it says nothing.
 */
export function saysItIsFinished(line: string, kinds: readonly Kind[]): boolean | undefined {
  const has = (words: string) =>
    new RegExp(
      `(^|[(\\[—–|:]|\\s-\\s)[^\\p{L}\\p{N}]{0,6}(${words})(,? (on )?[\\d/.-]{6,10})?\\.?\\s*($|[)\\]:—–|]|-\\s)`,
      'iu',
    ).test(line);
  if (has(UNDER_WAY) || /[🔄⏳🚧]/u.test(line)) return false;
  const isTicked = TICK.test(line.slice(0, 2) + line.slice(-2));
  return isTicked || has(endings(kinds)) ? true : undefined;
}

function endings(kinds: readonly Kind[]): string {
  return kinds.map((kind) => KINDS[kind].over).join('|');
}
