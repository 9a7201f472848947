import { Graph, layout } from '@dagrejs/dagre';
import { chainLengths } from '../../../../src/kernel/chains.ts';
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
  const positions = isSmall
    ? untangle({ nodes: linked, edges })
    : inColumns({ nodes: linked, edges });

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

/** Below this zoom, a task's title cannot be read. */
const LEGIBLE = 0.55;

/**
 * The tasks to open on: all, if they can be read in this much room. Otherwise as much of the critical
 * path as can, from its start, since the middle of a large graph may well be empty.
 */
export function openingView(positions: Positions, path: string[], room: typeof NODE) {
  const fits = (ids: string[]) => {
    const points = ids.flatMap((id) => positions.get(id) ?? []);
    const spread = (axis: 'x' | 'y') => {
      const values = points.map((point) => point[axis]);
      return Math.max(...values) - Math.min(...values);
    };
    return (
      (spread('x') + NODE.width) * LEGIBLE <= room.width &&
      (spread('y') + NODE.height) * LEGIBLE <= room.height
    );
  };
  const all = [...positions.keys()];
  const wanted = fits(all) || path.length === 0 ? all : path;
  const shown = wanted.slice(0, 1);
  for (const id of wanted.slice(1)) {
    if (fits([...shown, id])) shown.push(id);
    else if (wanted === path) break;
  }
  return shown.map((id) => ({ id }));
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

/** The longer the chain that a task begins, the higher it stands, so a long path runs along the top. */
function inColumns({ nodes, edges }: Shape): Positions {
  const ahead = chainLengths(
    nodes.map(([id]) => id),
    edges.map(([from, to]) => ({ from: to, to: from })),
  );
  const lengthFrom = ([id]: Shape['nodes'][number]) => ahead.get(id)?.length ?? 1;
  const longestFirst = nodes.toSorted((a, b) => lengthFrom(b) - lengthFrom(a));
  const waves = [...groupBy(longestFirst, ([, wave]) => wave).values()];
  return new Map(
    waves.flatMap((members) =>
      members.map(([id, wave], row) => {
        const x = (wave - 1) * (NODE.width + GAP.across);
        return [id, { x, y: row * (NODE.height + GAP.down) }] as const;
      }),
    ),
  );
}
