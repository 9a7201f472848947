// The rules by which waiting work is put into batches, and a batch that failed is searched.

/** What a lander has learnt from its checks so far. Losing it costs a few runs, and nothing else. */
export interface Train {
  /** The most tasks that the settings allow in a batch. */
  most: number;
  /** How many the next batch may have. */
  size: number;
  /** These tasks, merged in this order, fail the checks. Empty when no culprit is being sought. */
  suspects: readonly string[];
}

export function newTrain(most: number): Train {
  return { most, size: most, suspects: [] };
}

/**
 * The tasks to check next: the first half of the suspects, or else the first of all that wait. Only
 * a beginning is ever taken, so a task is never checked without the ones that it builds on.
 */
export function nextBatch({ size, suspects }: Train, waiting: readonly string[]): string[] {
  const left = suspects.filter((id) => waiting.includes(id));
  if (left.length === 0) return waiting.slice(0, size);
  return left.slice(0, Math.max(1, Math.floor(left.length / 2)));
}

/** The batch that follows this one if it passes. Empty while a culprit is sought, or with no batches. */
export function batchAfter(train: Train, batch: readonly string[], waiting: readonly string[]) {
  if (train.most === 1 || train.suspects.length > 0) return [];
  const rest = waiting.filter((id) => !batch.includes(id));
  return nextBatch(afterPass(train, batch), rest);
}

/** When suspects land, the fault is among the rest, which need no run to show that they fail. */
export function afterPass(train: Train, batch: readonly string[]): Train {
  const suspects = train.suspects.filter((id) => !batch.includes(id));
  if (suspects.length < train.suspects.length) return { ...train, suspects };
  return { ...train, size: Math.min(train.most, train.size + batch.length), suspects: [] };
}

/** Only a task that fails by itself is a culprit. So a flaky failure leaves the size as it was. */
export function afterFailure(train: Train, batch: readonly string[]): Train {
  if (batch.length > 1) return { ...train, suspects: batch };
  return { ...train, size: Math.ceil(train.size / 2), suspects: [] };
}

export interface Passenger {
  id: string;
  /** The tasks that must land before it or with it. Undefined if something else is in its way. */
  after: readonly string[] | undefined;
}

/** Those that can land now, in the order given, each behind all that it builds on. */
export function boardingOrder(passengers: readonly Passenger[]): string[] {
  const order = new Set<string>();
  for (const { id, after } of passengers) {
    if (after?.every((earlier) => order.has(earlier))) order.add(id);
  }
  return [...order];
}
