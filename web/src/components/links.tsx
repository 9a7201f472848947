import type { ReactNode } from 'react';
import { Link } from 'wouter';
import { boardOf, pathTo } from '../address.ts';
import { usePlans } from './controls.tsx';

export function TaskLink({ id, title }: { id: string; title?: ReactNode }) {
  return (
    <Link href={pathTo('tasks', id)} className="task-link">
      <span className="id">{id}</span>
      {title && <> {title}</>}
    </Link>
  );
}

export function SessionLink({ id, children }: { id: string; children?: ReactNode }) {
  return <Link href={pathTo('sessions', id)}>{children ?? <span className="id">{id}</span>}</Link>;
}

export function PlanLink({ id }: { id: string }) {
  const plan = usePlans().find(({ plan_id }) => plan_id === id);
  return <Link href={boardOf(id)}>{plan?.title ?? id}</Link>;
}
