import { Graph, layout } from '@dagrejs/dagre';
import { groupBy } from '../../../../src/kernel/collections.ts';

export const NODE = { width: 208, height: 84 };
const GAP = { across: 56, down: 18 };

/** Untangling takes seconds past this many tasks and links, so larger graphs go in plain columns. */
const MOST_TO_UNTANGLE = 500;

export interface Shape {
  nodes: [id: string, wave: number][];
  edges: [from: string, to: string][];
}

type Positions = Map<string, { x: number; y: number }>;

/** Linked tasks run from left to right. Those with no link go in a grid below them. */
export function place({ nodes, edges }: Shape): Positions {
  const ends = new Set(edges.flat());
  const linked = nodes.filter(([id]) => ends.has(id));
  const isSmall = linked.length + edges.length <= MOST_TO_UNTANGLE;
  const positions = isSmall ? untangle({ nodes: linked, edges }) : inColumns(linked);

  const loose = nodes.filter(([id]) => !ends.has(id));
  const placed = [...positions.values()];
  const top = Math.max(0, ...placed.map(({ y }) => y + NODE.height + 2 * GAP.down));
  const stride = NODE.width + GAP.across;
  const columns = Math.max(
    Math.ceil(Math.sqrt(loose.length / 1.5)),
    ...placed.map(({ x }) => Math.round(x / stride) + 1),
  );
  for (const [index, [id]] of loose.entries()) {
    const y = top + Math.floor(index / columns) * (NODE.height + GAP.down);
    positions.set(id, { x: (index % columns) * stride, y });
  }
  return positions;
}

function untangle({ nodes, edges }: Shape): Positions {
  const graph = new Graph().setGraph({ rankdir: 'LR', ranksep: GAP.across, nodesep: GAP.down });
  for (const [id] of nodes) graph.setNode(id, { ...NODE });
  for (const [from, to] of edges) graph.setEdge(from, to, {});
  if (nodes.length > 0) layout(graph);
  return new Map(
    nodes.map(([id]) => {
      const { x, y } = graph.node(id);
      return [id, { x: x - NODE.width / 2, y: y - NODE.height / 2 }];
    }),
  );
}

function inColumns(nodes: Shape['nodes']): Positions {
  const waves = [...groupBy(nodes, ([, wave]) => wave).values()];
  return new Map(
    waves.flatMap((members) =>
      members.map(([id, wave], row) => {
        const x = (wave - 1) * (NODE.width + GAP.across);
        return [id, { x, y: row * (NODE.height + GAP.down) }] as const;
      }),
    ),
  );
}
