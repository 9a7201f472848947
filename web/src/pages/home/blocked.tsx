import { useState } from 'react';
import { useRead, useRights } from '../../api/queries.ts';
import { Panel } from '../../components/layout.tsx';
import { TaskLink } from '../../components/links.tsx';
import { useMore } from '../../components/more.tsx';
import { RetryTask } from '../../components/task-forms.tsx';

/** A task that is blocked without a question would otherwise wait unseen. */
export function Blocked() {
  const { mayDecide } = useRights();
  const [retrying, setRetrying] = useState<string>();
  const { limit, more } = useMore(20);
  const { tasks = [], total = 0 } =
    useRead('get_lane', { lane: 'stuck', unasked: true, limit }).data ?? {};
  return (
    <>
      {total > 0 && (
        <Panel title="Blocked">
          <ul className="rows">
            {tasks.map(({ task_id, title, reason }) => (
              <li key={task_id}>
                <div className="row between unwrapped">
                  <div>
                    <TaskLink id={task_id} title={title} />
                    <p className="muted small">{reason}</p>
                  </div>
                  {mayDecide && (
                    <button type="button" onClick={() => setRetrying(task_id)}>
                      Retry
                    </button>
                  )}
                </div>
              </li>
            ))}
          </ul>
          {more(total)}
        </Panel>
      )}
      {retrying && (
        <RetryTask task_id={retrying} status="blocked" onClose={() => setRetrying(undefined)} />
      )}
    </>
  );
}
