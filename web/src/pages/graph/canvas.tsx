import {
  Background,
  Controls,
  type Edge,
  Handle,
  type Node,
  type NodeProps,
  Position,
  ReactFlow,
} from '@xyflow/react';
import '@xyflow/react/dist/style.css';
import { useMemo } from 'react';
import { Link } from 'wouter';
import { pathTo } from '../../address.ts';
import type { Result } from '../../api/client.ts';
import { LookBadge } from '../../components/badge.tsx';
import { STANDINGS, useStanding } from '../../components/standing.tsx';
import './graph.css';
import { NODE, openingView, place, type Shape } from './placement.ts';

export type TaskGraph = Result<'get_graph'>;
type TaskNode = Node<{ task: TaskGraph['nodes'][number]; isCritical: boolean }>;

const FIT = { maxZoom: 1, padding: '24px' } as const;

/** `isInline` is for a canvas among other things, where the wheel should scroll the page. */
export function Canvas({ graph, isInline }: { graph: TaskGraph; isInline?: boolean }) {
  // As text, so that a change of status moves nothing: only a change of shape lays it out again.
  const shape = JSON.stringify({
    nodes: graph.nodes.map(({ task_id, wave }) => [task_id, wave]),
    edges: graph.edges.map(({ from, to }) => [from, to]),
  } satisfies Shape);
  const positions = useMemo(() => place(JSON.parse(shape)), [shape]);
  const path = graph.critical_path.length > 1 ? graph.critical_path : [];
  const room = { width: window.innerWidth, height: isInline ? 280 : window.innerHeight - 160 };
  const steps = new Map(path.map((id, step) => [id, step]));

  const nodes = graph.nodes.map(
    (task): TaskNode => ({
      id: task.task_id,
      type: 'task',
      position: positions.get(task.task_id) ?? { x: 0, y: 0 },
      data: { task, isCritical: steps.has(task.task_id) },
      handles: HANDLES,
      ...NODE,
      // A task out of view is never rendered, and without a size it would be left out of a fit.
      measured: NODE,
    }),
  );
  const edges = graph.edges.map(({ from, to, kind }): Edge => {
    const isCritical = steps.has(from) && steps.get(to) === (steps.get(from) ?? 0) + 1;
    const className = isCritical ? 'critical' : kind;
    return { id: `${from} ${to}`, source: from, target: to, className };
  });
  return (
    <div className="canvas" data-inline={isInline}>
      <ReactFlow
        nodes={nodes}
        edges={edges}
        nodeTypes={NODE_TYPES}
        fitView
        fitViewOptions={{ ...FIT, nodes: openingView(positions, path, room) }}
        minZoom={0.01}
        preventScrolling={!isInline}
        onlyRenderVisibleElements={nodes.length > 100}
        nodesDraggable={false}
        nodesConnectable={false}
        nodesFocusable={false}
        edgesFocusable={false}
        elementsSelectable={false}
      >
        <Background gap={20} />
        <Controls showInteractive={false} fitViewOptions={FIT} />
      </ReactFlow>
    </div>
  );
}

function TaskBox({ data: { task, isCritical } }: NodeProps<TaskNode>) {
  const standing = useStanding(task);
  const look = STANDINGS[standing];
  return (
    <Link
      href={pathTo('tasks', task.task_id)}
      className="card"
      data-standing={standing}
      data-tone={look.tone}
      data-critical={isCritical}
    >
      <Handle type="target" position={Position.Left} isConnectable={false} />
      <span className="row between unwrapped">
        <span className="id truncated">{task.task_id}</span>
        <LookBadge look={look} />
      </span>
      <strong className="clamped">{task.title}</strong>
      <Handle type="source" position={Position.Right} isConnectable={false} />
    </Link>
  );
}

const NODE_TYPES = { task: TaskBox };

/** Given in advance, so that an edge can be drawn to a task that is out of view and not rendered. */
const HANDLES: TaskNode['handles'] = [
  { type: 'target', position: Position.Left, x: 0, y: NODE.height / 2 },
  { type: 'source', position: Position.Right, x: NODE.width, y: NODE.height / 2 },
];
