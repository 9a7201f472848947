/** Whether a tree has all of any set of tasks that fail together. */
export function isRed(tree: string[], faults: string[][]): boolean {
  return faults.some((set) => set.every((id) => tree.includes(id)));
}

/** The tasks that would land if each were tried alone, in this order. */
export function landingOneByOne(ids: string[], faults: string[][]): string[] {
  const tree: string[] = [];
  for (const id of ids) if (!isRed([...tree, id], faults)) tree.push(id);
  return tree;
}
