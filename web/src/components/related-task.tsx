import { useRead } from '../api/queries.ts';
import { TaskLink } from './links.tsx';
import { FlagsBadge } from './proof.tsx';
import { StandingBadge } from './standing.tsx';

export function RelatedTask({ id }: { id: string }) {
  const { data } = useRead('get_task', { task_id: id });
  const task = data && 'status' in data ? data : undefined;
  return (
    <li>
      <div className="row between unwrapped">
        <TaskLink id={id} title={task?.title} />
        <span className="row end pushed">
          {task && <StandingBadge task={task} />}
          <FlagsBadge count={task?.proof?.flags.length} />
        </span>
      </div>
    </li>
  );
}
