export const MOST_LINES = 500;
export const MOST_HANDOFFS = 10;

export function countLines(text: string): number {
  return text === '' ? 0 : text.replace(/\n$/, '').split('\n').length;
}

/** Why a file of this size is due for compression, if it is. */
export function sizeTrigger(lines: number, handoffs: number): string | undefined {
  if (lines > MOST_LINES) return `Line count exceeded ${MOST_LINES}`;
  return handoffs > MOST_HANDOFFS ? `Handoff count exceeded ${MOST_HANDOFFS}` : undefined;
}
