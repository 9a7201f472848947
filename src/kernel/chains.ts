import { groupBy } from './collections.ts';

type Chains = Map<string, { length: number; previous: string | undefined }>;

/** For each task, the longest chain among the given ones that ends with it. */
export function chainLengths(ids: string[], links: { from: string; to: string }[]): Chains {
  const chains: Chains = new Map(ids.map((id) => [id, { length: 1, previous: undefined }]));
  const inside = links.filter(({ from, to }) => chains.has(from) && chains.has(to));
  const followers = groupBy(inside, (link) => link.from);
  const pending = new Map(
    [...groupBy(inside, (link) => link.to)].map(([id, all]) => [id, all.length]),
  );
  const settled = ids.filter((id) => !pending.has(id));
  for (const id of settled) {
    const length = (chains.get(id)?.length ?? 0) + 1;
    for (const { to } of followers.get(id) ?? []) {
      if (length > (chains.get(to)?.length ?? 0)) chains.set(to, { length, previous: id });
      pending.set(to, (pending.get(to) ?? 0) - 1);
      if (pending.get(to) === 0) settled.push(to);
    }
  }
  return chains;
}

export function longestChain(chains: Chains): string[] {
  const [last] = [...chains].sort(([, a], [, b]) => b.length - a.length);
  const path: string[] = [];
  for (let id = last?.[0]; id !== undefined; id = chains.get(id)?.previous) path.push(id);
  return path.reverse();
}
