import { useQuery } from '@tanstack/react-query';
import { Link } from 'wouter';
import { pathTo } from '../../address.ts';
import { reading, useRead, useRights } from '../../api/queries.ts';
import { Empty, Loading, Problem } from '../../components/layout.tsx';
import { LONGEST_LIST, useMore } from '../../components/more.tsx';
import { countOf } from '../../format.ts';
import { LaunchFold } from './launch.tsx';
import { MessageBox, SentMessage } from './messages.tsx';

const SHOWN_FILES = 8;
/** An agent's edits raise no event, so the page looks for them. */
export const LOOK_FOR_EDITS = 3000;

const CLOSED = ['in_review', 'complete', 'failed', 'cancelled'];

/** A task's launches and messages in order, with the means to steer its agent. */
export function Transcript({ taskId }: { taskId: string }) {
  const request = { task_id: taskId };
  const task = useRead('get_task', request).data;
  const { limit, more } = useMore(10);
  const { data, error } = useRead('list_launches', { ...request, limit });
  const messages =
    useRead('list_messages', { ...request, limit: LONGEST_LIST }).data?.messages ?? [];
  const { mayDecide } = useRights();
  if (!data || !task || !('status' in task)) return error ? <Problem error={error} /> : <Loading />;

  const { launches } = data;
  const isAtWork = !!task.worker_id || launches.some(({ state }) => state === 'running');
  const items = [
    ...messages.map((message) => ({
      at: message.sent_at,
      view: <SentMessage key={message.message_id} message={message} />,
    })),
    ...launches.toReversed().map((launch) => ({
      at: launch.started_at,
      view: (
        <LaunchFold key={launch.launch_id} launch={launch} startsOpen={launch === launches[0]} />
      ),
    })),
  ].sort((one, other) => one.at.localeCompare(other.at));
  return (
    <div className="stack">
      {launches.length === 0 && (
        <Empty icon="word" title="No transcript">
          Baton records the agents that a run starts. One that was started by hand still gets
          messages.
        </Empty>
      )}
      {more(data.total)}
      {items.map(({ view }) => view)}
      {task.status === 'in_progress' && <ChangesSoFar taskId={taskId} />}
      {mayDecide && (isAtWork || !CLOSED.includes(task.status)) && (
        <MessageBox key={taskId} taskId={taskId} mayStop={isAtWork} />
      )}
    </div>
  );
}

function ChangesSoFar({ taskId }: { taskId: string }) {
  const query = { ...reading('get_diff', { task_id: taskId }), refetchInterval: LOOK_FOR_EDITS };
  const files = useQuery(query).data?.files ?? [];
  if (files.length === 0) return null;
  return (
    <div className="so-far small">
      <Link href={`${pathTo('tasks', taskId)}?tab=diff`}>
        {countOf(files.length, 'file')} changed so far
      </Link>
      {files.slice(0, SHOWN_FILES).map(({ path, added, removed }) => (
        <div key={path} className="row">
          <code className="truncated">{path}</code>
          <span data-tone="green">+{added}</span>
          <span data-tone="red">−{removed}</span>
        </div>
      ))}
    </div>
  );
}
