import { useKept } from '../drafts.ts';

export interface AnswerDraft {
  option: string | undefined;
  note: string;
  /** For a gate, one a line. */
  conditions: string;
}

const BLANK: AnswerDraft = { option: undefined, note: '', conditions: '' };

function useAnswerDrafts() {
  return useKept<Record<string, AnswerDraft>>('answers');
}

export function wordsOf({ note, conditions }: AnswerDraft): string {
  return [note, conditions].join('\n').trim();
}

/** A draft belongs to one decision, so no choice or note can pass to the one that follows it. */
export function useAnswerDraft(decisionId: string) {
  const kept = useAnswerDrafts();
  const change = (changes: Partial<AnswerDraft>) => {
    const { [decisionId]: own = BLANK, ...others } = kept.read() ?? {};
    const draft = { ...own, ...changes };
    const isBlank = draft.option === undefined && draft.note + draft.conditions === '';
    kept.set(isBlank ? others : { ...others, [decisionId]: draft });
  };
  return { draft: kept.value?.[decisionId] ?? BLANK, change, forget: () => change(BLANK) };
}

/** The decisions that somebody has written on in this browser, without sending it. */
export function useDecisionsWithWords(): string[] {
  const drafts = Object.entries(useAnswerDrafts().value ?? {});
  return drafts.flatMap(([id, draft]) => (wordsOf(draft) === '' ? [] : id));
}
