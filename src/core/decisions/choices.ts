import { invalidArgument } from '../../kernel/errors.ts';
import { didYouMean } from '../../kernel/text.ts';
import { fromJson } from '../../store/json.ts';
import type { DecisionOption, DecisionRow } from '../../store/schema/decisions.ts';
import { QUESTION, type Resolution } from '../inbox/api.ts';

/**
 * A short single word is taken for a mistyped option. Accepting it as free text would hide the
 * typo.
 */
const LOOKS_LIKE_OPTION = /^[\w-]{1,24}$/;

export interface GivenAnswer {
  option?: string | undefined;
  answer?: string | undefined;
}

export function findOption(options: readonly DecisionOption[], given: string) {
  return options.find(({ option }) => option.toLowerCase() === given.toLowerCase());
}

/** Whether the answer is only for an agent to read. Baton acts on any other, and cannot act on prose. */
function isOnlyRead({ topic, task_id }: DecisionRow): boolean {
  if (topic === 'handoff_stopped') return task_id === null;
  return topic === QUESTION || topic === 'handoff_invalid';
}

/** Reads a reply as one of the decision's options, as free text, or as both. */
export function readChoice(decision: DecisionRow, { option, answer }: GivenAnswer): Resolution {
  const options = fromJson(decision.options);
  const chosen = option === undefined ? undefined : findOption(options, option);
  if (chosen) return { option: chosen.option, answer: answer ?? null };

  const takesText = isOnlyRead(decision);
  const text = [option, answer].filter(Boolean).join('\n');
  if (takesText && text && !LOOKS_LIKE_OPTION.test(option ?? '')) {
    return { option: null, answer: text };
  }
  const names = options.map((candidate) => candidate.option);
  const problem = option === undefined ? 'is required' : `"${option}" is not an option`;
  const choices = `${names.join(', ')}${takesText ? ', or answer in a sentence' : ''}`;
  const suggestion = didYouMean(option ?? '', names);
  throw invalidArgument(
    'option',
    `${problem}. For ${decision.id}, choose ${choices}.${suggestion}`,
  );
}
