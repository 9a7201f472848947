/** How much of the machine a check needs: some, the part that exclusive checks use, or all of it. */
export const NEEDS = ['shared', 'exclusive', 'alone'] as const;
export type Need = (typeof NEEDS)[number];

/** Whether a check can run beside those that are running, when at most `limit` may run at once. */
export function fitsBeside(need: Need, running: readonly Need[], limit: number): boolean {
  if (running.length === 0) return true;
  if (need === 'alone' || running.includes('alone') || running.length >= limit) return false;
  return need === 'shared' || !running.includes('exclusive');
}

/**
 * Whether a check may start, given those that are running and those that asked earlier and still
 * wait. It may pass an exclusive check that only waits for another, but never one that needs the
 * machine alone, which a steady stream of others would keep waiting for ever.
 */
export function mayStart(
  need: Need,
  {
    running,
    earlier,
    limit,
  }: { running: readonly Need[]; earlier: readonly Need[]; limit: number },
): boolean {
  const ahead = [...running];
  for (const other of earlier) {
    if (other === 'alone' || fitsBeside(other, ahead, limit)) ahead.push(other);
  }
  return fitsBeside(need, ahead, limit);
}
