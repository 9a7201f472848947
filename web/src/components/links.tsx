import type { ReactNode } from 'react';
import { Link } from 'wouter';
import { pathTo } from '../address.ts';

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
