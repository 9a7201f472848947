import { useRead } from '../api/queries.ts';
import { TaskLink } from './links.tsx';
import { StandingBadge } from './standing.tsx';

export function RelatedTask({ id }: { id: string }) {
  const { data } = useRead('get_task', { task_id: id });
  const task = data && 'status' in data ? data : undefined;
  return (
    <li>
      <div className="row between unwrapped">
        <TaskLink id={id} title={task?.title} />
        {task && <StandingBadge task={task} />}
      </div>
    </li>
  );
}
